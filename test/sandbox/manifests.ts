import type { KubeObject } from './api.ts';

export interface ClusterShape {
  /** Replicas of the one worker group, `gpu`. Default 2. */
  workers?: number;
  /** For each worker Pod. Default 1. */
  gpus?: number;
  /** `numOfHosts`. More than one makes the operator add a headless Service. */
  hosts?: number;
  /** A head Service of type LoadBalancer, with source ranges and cloud annotations. */
  loadBalancer?: boolean;
}

export interface ObjectOptions extends ClusterShape {
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  /** The LocalQueue of Kueue to submit to. */
  queue?: string;
  /** Laid over the top level of the object's spec. */
  spec?: Record<string, unknown>;
}

export const SOURCE_RANGES = ['198.51.100.0/24', '203.0.113.0/24'];

export const CLOUD_ANNOTATIONS = {
  'service.beta.kubernetes.io/aws-load-balancer-scheme': 'internal',
  'networking.gke.io/load-balancer-type': 'Internal',
};

const RAY_VERSION = '2.52.0';

function template(name: string, limits: object, ports?: object[]) {
  const resources = { requests: limits, limits };
  return { spec: { containers: [{ name, image: `rayproject/ray:${RAY_VERSION}`, resources, ports }] } };
}

export function rayClusterSpec({ workers = 2, gpus = 1, hosts = 1, loadBalancer }: ClusterShape = {}): any {
  const ports = Object.entries({ 'gcs-server': 6379, dashboard: 8265, client: 10001, serve: 8000 }).map(
    ([name, containerPort]) => ({ name, containerPort }),
  );
  const headService = {
    metadata: { annotations: { ...CLOUD_ANNOTATIONS, 'example.com/team': 'vision' } },
    spec: { type: 'LoadBalancer', loadBalancerSourceRanges: SOURCE_RANGES, externalTrafficPolicy: 'Local' },
  };
  const spec = {
    rayVersion: RAY_VERSION,
    headGroupSpec: {
      ...(loadBalancer && { serviceType: 'LoadBalancer', headService }),
      rayStartParams: {},
      template: template('ray-head', { cpu: '1', memory: '2Gi' }, ports),
    },
    workerGroupSpecs: [
      {
        groupName: 'gpu',
        replicas: workers,
        minReplicas: 0,
        maxReplicas: Math.max(workers, 10),
        numOfHosts: hosts,
        rayStartParams: {},
        template: template('ray-worker', {
          cpu: '1',
          memory: '2Gi',
          ...(gpus > 0 && { 'nvidia.com/gpu': `${gpus}` }),
        }),
      },
    ],
  };
  // Shares nothing with another manifest, so a test may edit it.
  return JSON.parse(JSON.stringify(spec));
}

function rayObject(kind: string, name: string, options: ObjectOptions, spec: object): KubeObject {
  const labels = { ...options.labels, ...(options.queue && { 'kueue.x-k8s.io/queue-name': options.queue }) };
  const metadata = { name, labels, annotations: { ...options.annotations } };
  return { apiVersion: 'ray.io/v1', kind, metadata, spec: { ...spec, ...options.spec } };
}

/** `serve` asks the operator for a serve Service, which takes the head's type. */
export function rayCluster(name: string, options: ObjectOptions & { serve?: boolean } = {}): KubeObject {
  const annotations = {
    ...options.annotations,
    ...(options.serve && { 'ray.io/enable-serve-service': 'true' }),
  };
  return rayObject('RayCluster', name, { ...options, annotations }, rayClusterSpec(options));
}

export interface JobOptions extends ObjectOptions {
  /** `shutdownAfterJobFinishes`. True by default, unlike KubeRay's own, since only such a job can be suspended. */
  shutdown?: boolean;
  /** Borrows this RayCluster through `clusterSelector`. `shutdown` is then false by default. */
  borrows?: string;
}

function rayJobSpec({ borrows, shutdown = !borrows, ...shape }: JobOptions): object {
  return {
    entrypoint: 'python train.py',
    // The other modes need a submitter that really runs.
    submissionMode: 'HTTPMode',
    ...(shutdown && { shutdownAfterJobFinishes: true }),
    ...(borrows
      ? { clusterSelector: { 'ray.io/cluster': borrows } }
      : { rayClusterSpec: rayClusterSpec(shape) }),
  };
}

export function rayJob(name: string, options: JobOptions = {}): KubeObject {
  return rayObject('RayJob', name, options, rayJobSpec(options));
}

/** To turn Ready it also needs `sandbox.serveEndpoints(name)`. */
export function rayService(name: string, options: ObjectOptions = {}): KubeObject {
  return rayObject('RayService', name, options, {
    serveConfigV2: 'applications:\n  - name: app\n    import_path: ranking:app\n',
    // Otherwise the operator probes the head Pod's own address.
    excludeHeadPodFromServeSvc: true,
    rayClusterConfig: rayClusterSpec(options),
  });
}

/** In the shape of KubeRay 1.8. The default schedule is yearly, so that it does not fire during a test. */
export function rayCronJob(name: string, options: JobOptions & { schedule?: string } = {}): KubeObject {
  const { schedule = '0 0 1 1 *' } = options;
  return rayObject('RayCronJob', name, options, { schedule, jobTemplate: { spec: rayJobSpec(options) } });
}

/** The `ownerReferences` of something that `owner` controls. */
export function controlledBy({ apiVersion, kind, metadata }: KubeObject): object[] {
  return [
    { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true, blockOwnerDeletion: true },
  ];
}
