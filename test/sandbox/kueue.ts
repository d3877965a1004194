import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Api, KubeObject } from './api.ts';
import { asAdmin, installCrds } from './cluster.ts';
import { type ClusterInfo, kubeconfigOf } from './identities.ts';
import { LOOPBACK, freePorts } from './loopback.ts';
import { hasStarted } from './operator.ts';
import { Daemon } from './process.ts';
import type { Sandbox } from './sandbox.ts';
import { type KueueVersion, tools, versions } from './tools.ts';
import { until } from './until.ts';

const NAMESPACE = 'kueue-system';
const SERVICE = 'kueue-webhook-service';
const SECRET = 'kueue-webhook-server-cert';
const FLAVOR = 'default';
const RAY_KINDS = ['raycluster', 'rayjob', 'rayservice'];
/** Kueue and its webhooks see only namespaces with this label. */
const OPT_IN = { 'kubectl-ray.test/kueue': 'true' };
const VERSIONED_CRDS = ['localqueues', 'clusterqueues', 'workloads', 'cohorts', 'multikueueclusters'];

const REASONS_OF_0_20 = { UnadmittedWorkloadsObservability: true, UnadmittedWorkloadsExplicitStatus: true };

export interface Kueue {
  /** While it is down its webhooks refuse every write to a Ray object of an opted-in namespace. */
  stop(): Promise<void>;
  /** Does nothing if it is running. */
  start(): Promise<void>;
}

export async function startKueue(
  cluster: ClusterInfo,
  version: KueueVersion = versions.kueue,
): Promise<Kueue> {
  const { kueue: executable, crds } = await tools.kueue(version);
  const ports = await freePorts('webhook', 'health');
  const directory = join(cluster.directory, 'kueue');
  mkdirSync(directory);
  const config = join(directory, 'config.json');
  writeFileSync(config, JSON.stringify(configuration(version, directory, ports)));

  await installCrds(cluster, crds);
  await asAdmin(cluster, (api) => register(api, ports.webhook));

  const flags = [`--kubeconfig=${kubeconfigOf(cluster, 'kueue')}`, `--config=${config}`];
  let running: Daemon | undefined;
  const kueue: Kueue = {
    async start() {
      if (running) return;
      const daemon = new Daemon(executable, flags, { log: join(directory, 'kueue.log') });
      await asAdmin(cluster, (api) => daemon.ready(() => mountCertificate(api, directory)));
      const isHealthy = async () => (await fetch(`http://${LOOPBACK}:${ports.health}/readyz`)).ok;
      await daemon.ready(() => hasStarted(daemon, [...RAY_KINDS, 'workload', 'clusterqueue']) && isHealthy());
      running = daemon;
    },
    async stop() {
      await running?.stop();
      running = undefined;
    },
  };
  await kueue.start();
  return kueue;
}

function configuration(
  version: KueueVersion,
  certDir: string,
  ports: { webhook: number; health: number },
): object {
  return {
    apiVersion: 'config.kueue.x-k8s.io/v1beta2',
    kind: 'Configuration',
    namespace: NAMESPACE,
    health: { healthProbeBindAddress: `${LOOPBACK}:${ports.health}` },
    metrics: { bindAddress: '0' },
    webhook: { host: LOOPBACK, port: ports.webhook, certDir },
    leaderElection: { leaderElect: false },
    // The first would listen on every interface.
    featureGates: {
      VisibilityOnDemand: false,
      ElasticJobsViaWorkloadSlices: true,
      ...(version === '0.19.2' && REASONS_OF_0_20),
    },
    integrations: { frameworks: RAY_KINDS.map((kind) => `ray.io/${kind}`) },
    managedJobsNamespaceSelector: { matchLabels: OPT_IN },
  };
}

/** Plays the kubelet, which would mount the Secret that Kueue fills in. False until it has. */
async function mountCertificate(api: Api, certDir: string): Promise<boolean> {
  const { data } = await api.get('Secret', SECRET, { namespace: NAMESPACE });
  if (!data) return false;
  for (const file of ['tls.key', 'tls.crt']) writeFileSync(join(certDir, file), data[file], 'base64');
  return true;
}

/**
 * What Kueue's own manifests would install, under the names that it looks for to inject its authority. Its
 * certificate is for its Service, so that Service is an alias of loopback.
 */
async function register(api: Api, port: number): Promise<void> {
  const namespace = NAMESPACE;
  await api.create({ kind: 'Namespace', metadata: { name: namespace } });
  await api.create({ kind: 'Secret', metadata: { name: SECRET, namespace } });
  await api.create({
    kind: 'Service',
    metadata: { name: SERVICE, namespace },
    spec: { type: 'ExternalName', externalName: LOOPBACK },
  });
  await api.create({ kind: 'ResourceFlavor', metadata: { name: FLAVOR } });
  const at = (path: string) => ({ service: { name: SERVICE, namespace, port, path } });

  const webhook = { conversionReviewVersions: ['v1'], clientConfig: at('/convert') };
  for (const name of VERSIONED_CRDS) {
    const spec = { conversion: { strategy: 'Webhook', webhook } };
    await api.patch('CustomResourceDefinition', `${name}.kueue.x-k8s.io`, { spec });
  }

  const webhooks = (action: string, operations: string[]) =>
    RAY_KINDS.map((kind) => ({
      name: `${action[0]}${kind}.kb.io`,
      clientConfig: at(`/${action}-ray-io-v1-${kind}`),
      rules: [{ apiGroups: ['ray.io'], apiVersions: ['v1'], resources: [`${kind}s`], operations }],
      namespaceSelector: { matchLabels: OPT_IN },
      failurePolicy: 'Fail',
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    }));
  await api.create({
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'kueue-mutating-webhook-configuration' },
    webhooks: webhooks('mutate', ['CREATE']),
  });
  await api.create({
    kind: 'ValidatingWebhookConfiguration',
    metadata: { name: 'kueue-validating-webhook-configuration' },
    webhooks: webhooks('validate', ['CREATE', 'UPDATE']),
  });
}

/** Kueue as one test sees it. */
export interface NamespaceKueue extends Kueue {
  /** Makes a LocalQueue with a ClusterQueue of its own, waits until it is active, and gives its name. */
  queue(quota: { gpus: number; cpus?: number; name?: string }): Promise<string>;
  /** Has a queue's Workloads wait for an admission check, which nothing answers, and gives its name. */
  admissionCheck(queue: string): Promise<string>;
  /** Kueue's job controllers and webhooks leave the namespace alone from now on. Its Workloads are still admitted. */
  optOut(): Promise<unknown>;
  /** The Workloads that an object controls. */
  workloads(owner: KubeObject): Promise<KubeObject[]>;
}

const isActive = ({ type, status }: any) => type === 'Active' && status === 'True';

export async function optIn(kueue: Kueue, { api, namespace, defer }: Sandbox): Promise<NamespaceKueue> {
  await api.patch('Namespace', namespace, { metadata: { labels: OPT_IN } });
  // The next test needs it, and so does dropping this one's finalizers.
  defer(() => kueue.start());
  return {
    ...kueue,
    workloads: (owner) => api.list('Workload', `kueue.x-k8s.io/job-uid=${owner.metadata.uid}`),
    optOut: () =>
      api.patch('Namespace', namespace, { metadata: { labels: { [Object.keys(OPT_IN).join()]: null } } }),
    async admissionCheck(queue) {
      const name = `budget-${namespace}`;
      const { metadata } = await api.create({
        kind: 'AdmissionCheck',
        metadata: { name },
        spec: { controllerName: 'example.com/budget' },
      });
      defer(() => api.delete('AdmissionCheck', name));
      const active = {
        type: 'Active',
        status: 'True',
        reason: 'Active',
        message: '',
        lastTransitionTime: metadata.creationTimestamp,
      };
      await api.patchStatus('AdmissionCheck', name, { conditions: [active] });
      const clusterQueue = `${namespace}-${queue}`;
      const {
        metadata: { generation },
      } = await api.patch('ClusterQueue', clusterQueue, {
        spec: { admissionChecksStrategy: { admissionChecks: [{ name }] } },
      });
      const isSeen = (condition: any) => isActive(condition) && condition.observedGeneration === generation;
      await until(async () => (await api.get('ClusterQueue', clusterQueue)).status.conditions.some(isSeen));
      return name;
    },
    async queue({ gpus, cpus = 1000, name = 'team' }) {
      const quota = { cpu: cpus, memory: '100Ti', 'nvidia.com/gpu': gpus };
      const resources = Object.entries(quota).map(([resource, nominalQuota]) => ({
        name: resource,
        nominalQuota,
      }));
      const resourceGroups = [
        { coveredResources: Object.keys(quota), flavors: [{ name: FLAVOR, resources }] },
      ];
      const clusterQueue = `${namespace}-${name}`;
      await api.create({
        kind: 'ClusterQueue',
        metadata: { name: clusterQueue },
        spec: { namespaceSelector: {}, resourceGroups },
      });
      defer(() => api.delete('ClusterQueue', clusterQueue));
      await api.create({ kind: 'LocalQueue', metadata: { name }, spec: { clusterQueue } });
      await until(async () => (await api.get('LocalQueue', name)).status.conditions.some(isActive));
      return name;
    },
  };
}
