import { randomBytes } from 'node:crypto';
import type { Api, KubeObject, Manifest } from './api.ts';
import { FROZEN_NODE, GPU_NODE } from './cluster.ts';
import { controlledBy } from './manifests.ts';
import { until } from './until.ts';

export interface LayOutOptions {
  /** Binds the Pods to the frozen Node: they keep any status, and stay terminating when deleted. */
  frozen?: boolean;
  /** Binds them to this Node instead, which the test has made. They are frozen there too. */
  node?: string;
  /** The field manager of the cluster's `ready` status, `kuberay-operator` by default. `false` writes none. */
  statusBy?: string | false;
  /** Given to each load balancer. */
  address?: string;
}

export interface LaidOut {
  cluster: KubeObject;
  head: KubeObject;
  workers: KubeObject[];
  /** The head, then the workers. */
  pods: KubeObject[];
  /** The head Service, then the serve and headless Services if the cluster has them. */
  services: KubeObject[];
}

const asOperator = { manager: 'kuberay-operator' };
const operatorLabels = {
  'app.kubernetes.io/name': 'kuberay',
  'app.kubernetes.io/created-by': 'kuberay-operator',
};

/** Does by hand what the operator would for a RayCluster, which is created first unless it has a UID. */
export async function layOut(api: Api, manifest: KubeObject, options: LayOutOptions = {}): Promise<LaidOut> {
  const { node, frozen = node !== undefined, statusBy = asOperator.manager, address } = options;
  let cluster = manifest.metadata.uid ? manifest : await api.create(manifest);

  const createService = async (service: Manifest) => {
    const created = await api.create(service, asOperator);
    const exposed = address && created.spec.type === 'LoadBalancer';
    return exposed ? giveAddress(api, created.metadata.name, address) : created;
  };
  const createPod = async (pod: Manifest) => {
    pod.spec.nodeName = node ?? (frozen ? FROZEN_NODE : GPU_NODE);
    const { metadata, spec } = await api.create(pod, asOperator);
    if (frozen) return api.patchStatus('Pod', metadata.name, readyPodStatus(spec), { manager: 'kubelet' });
    const running = () => api.get('Pod', metadata.name).then((now) => now.status.phase === 'Running' && now);
    return until(running, { interval: 20, what: `pod/${metadata.name} to run` });
  };
  const services = await Promise.all(servicesOf(cluster).map(createService));
  const pods = await Promise.all(podsOf(cluster).map(createPod));
  const [head, ...workers] = pods as [KubeObject, ...KubeObject[]];

  if (statusBy) {
    const status = readyClusterStatus(cluster, pods, services);
    cluster = await api.patchStatus('RayCluster', cluster.metadata.name, status, { manager: statusBy });
  }
  return { cluster, head, workers, pods, services };
}

/** Plays the cloud: gives a LoadBalancer Service its external IP address or host name. */
export function giveAddress(api: Api, service: string, address = '203.0.113.7'): Promise<KubeObject> {
  const ingress = [/^[\d.]+$/.test(address) ? { ip: address } : { hostname: address }];
  return api.patchStatus('Service', service, { loadBalancer: { ingress } }, { manager: 'cloud-controller' });
}

/**
 * A RayService is Ready once its serve Service has an endpoint. The real controllers cannot publish one,
 * because the API refuses the Pods' loopback addresses. Nothing dials these, and they belong to no host.
 */
export async function serveEndpoints(api: Api, rayService: string): Promise<void> {
  const name = `${rayService}-serve-svc`;
  const targetRef = { kind: 'Pod', name: `${rayService}-replica`, uid: randomBytes(16).toString('hex') };
  await api.create({
    kind: 'EndpointSlice',
    metadata: { name, labels: { 'kubernetes.io/service-name': name } },
    addressType: 'FQDN',
    endpoints: [{ addresses: ['serve.invalid'], conditions: { ready: true }, targetRef }],
  });
  // Before 1.6 the operator reads Endpoints, which take only IP addresses.
  await api.create({
    kind: 'Endpoints',
    metadata: { name },
    subsets: [{ addresses: [{ ip: '192.0.2.1' }] }],
  });
}

export function podsOf(cluster: KubeObject): Manifest[] {
  const { name } = cluster.metadata;
  const pod = (prefix: string, type: string, group: string, template: any): Manifest => ({
    kind: 'Pod',
    metadata: {
      ...template.metadata,
      generateName: `${prefix}-`,
      ownerReferences: controlledBy(cluster),
      labels: {
        ...template.metadata?.labels,
        ...operatorLabels,
        'ray.io/cluster': name,
        'ray.io/node-type': type,
        'ray.io/group': group,
        'ray.io/identifier': `${name}-${type}`,
        'ray.io/is-ray-node': 'yes',
      },
    },
    spec: { ...template.spec },
  });
  const workers = (cluster.spec.workerGroupSpecs ?? []).flatMap((group: any) =>
    Array.from({ length: group.replicas * group.numOfHosts }, () =>
      pod(`${name}-${group.groupName}-worker`, 'worker', group.groupName, group.template),
    ),
  );
  return [pod(`${name}-head`, 'head', 'headgroup', cluster.spec.headGroupSpec.template), ...workers];
}

export function servicesOf(cluster: KubeObject): Manifest[] {
  const { name, annotations } = cluster.metadata;
  const { headService, serviceType = 'ClusterIP', template } = cluster.spec.headGroupSpec;
  const service = (metadata: object, spec: object): Manifest => ({
    kind: 'Service',
    metadata: { ...metadata, ownerReferences: controlledBy(cluster) },
    spec,
  });
  const ports = [...(template.spec.containers[0].ports ?? []), { name: 'metrics', containerPort: 8080 }].map(
    (port) => ({ name: port.name, port: port.containerPort, appProtocol: 'tcp' }),
  );
  const own = { 'ray.io/cluster': name };
  const head = { ...operatorLabels, ...own, 'ray.io/node-type': 'head', 'ray.io/identifier': `${name}-head` };
  const headless = { clusterIP: 'None', publishNotReadyAddresses: true };

  const services = [
    service(
      {
        name: `${name}-head-svc`,
        ...headService?.metadata,
        labels: { ...headService?.metadata?.labels, ...head },
      },
      {
        type: serviceType,
        ...(headService?.spec ?? (serviceType === 'ClusterIP' && headless)),
        selector: head,
        ports,
      },
    ),
  ];
  if (annotations?.['ray.io/enable-serve-service'] === 'true') {
    const labels = {
      'ray.io/originated-from-crd': 'RayCluster',
      'ray.io/originated-from-cr-name': name,
      'ray.io/serve': `${name}-serve`,
    };
    const spec = { type: serviceType, selector: own, ports: [{ name: 'serve', port: 8000 }] };
    services.push(service({ name: `${name}-serve-svc`, labels }, spec));
  }
  if (cluster.spec.workerGroupSpecs?.some((group: any) => group.numOfHosts > 1)) {
    const metadata = { name: `${name}-headless`, labels: { 'ray.io/headless-worker-svc': name } };
    services.push(service(metadata, { ...headless, selector: { ...own, 'ray.io/node-type': 'worker' } }));
  }
  return services;
}

const now = () => new Date().toISOString().replace(/\.\d+/, '');

export function readyPodStatus(spec: any): object {
  const types = ['PodScheduled', 'Initialized', 'ContainersReady', 'Ready'];
  return {
    phase: 'Running',
    podIP: '127.245.0.1',
    startTime: now(),
    conditions: types.map((type) => ({ type, status: 'True', lastTransitionTime: now() })),
    containerStatuses: spec.containers.map(({ name, image }: any) => ({
      name,
      image,
      imageID: '',
      ready: true,
      restartCount: 0,
      state: { running: { startedAt: now() } },
    })),
  };
}

function readyClusterStatus(cluster: KubeObject, [head, ...workers]: KubeObject[], [service]: KubeObject[]) {
  const condition = (type: string, status: string, reason = type) => ({
    type,
    status,
    reason,
    message: '',
    lastTransitionTime: now(),
  });
  return {
    state: 'ready',
    observedGeneration: cluster.metadata.generation,
    desiredWorkerReplicas: workers.length,
    availableWorkerReplicas: workers.length,
    readyWorkerReplicas: workers.length,
    head: { podName: head?.metadata.name, podIP: head?.status.podIP, serviceName: service?.metadata.name },
    conditions: [
      condition('HeadPodReady', 'True', 'HeadPodRunningAndReady'),
      condition('RayClusterProvisioned', 'True', 'AllPodRunningAndReadyFirstTime'),
      condition('RayClusterSuspended', 'False'),
      condition('RayClusterSuspending', 'False'),
    ],
  };
}
