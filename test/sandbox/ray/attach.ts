import type { KubeObject } from '../api.ts';
import { rayCluster } from '../manifests.ts';
import type { Daemon } from '../process.ts';
import type { Sandbox } from '../sandbox.ts';
import { until } from '../until.ts';
import { HEAD_ADDRESS } from './network.ts';
import { DEFAULT_PORT, type RayServer } from './server.ts';

export interface Attached {
  cluster: KubeObject;
  /** The head Pod. */
  pod: KubeObject;
  /** The name of the Secret that holds the token. */
  secret?: string;
  /** Still running, so that a suspension completes. */
  operator: Daemon;
}

const operators = new WeakMap<Sandbox, Promise<Daemon>>();

/** Has the real operator bring up a RayCluster with the server's settings, and makes the server its head. */
export async function attach(
  server: RayServer,
  sandbox: Sandbox,
  manifest: KubeObject = rayCluster('train'),
): Promise<Attached> {
  const { api } = sandbox;
  const { name } = manifest.metadata;
  if (!operators.has(sandbox)) operators.set(sandbox, sandbox.startOperator());
  const operator = await operators.get(sandbox)!;

  const spec = { ...structuredClone(manifest.spec), rayVersion: server.version };
  if (server.token) spec.authOptions = { mode: 'token', ...spec.authOptions };
  if (server.port !== DEFAULT_PORT) spec.headGroupSpec.rayStartParams['dashboard-port'] = `${server.port}`;
  await api.create({ ...manifest, spec });
  const clusterOnce = (what: string, holds: (status: any) => boolean) =>
    until(() => api.get('RayCluster', name).then((now) => holds(now.status) && now), {
      what: `raycluster/${name} ${what}`,
    });
  const { status } = await clusterOnce('to be ready', ({ state }) => state === 'ready');

  const address = { podIP: HEAD_ADDRESS, podIPs: [{ ip: HEAD_ADDRESS }] };
  const pod = await api.patchStatus('Pod', status.head.podName, address, { manager: 'kubelet' });
  const variable = pod.spec.containers[0].env.find((each: any) => each.name === 'RAY_AUTH_TOKEN');
  const secret = variable?.valueFrom?.secretKeyRef;
  if (server.token) {
    // Ray is older than the Secret, so its token replaces the one that the operator drew.
    await api.apply({
      kind: 'Secret',
      metadata: { name: secret.name },
      stringData: { [secret.key]: server.token },
    });
  }
  const cluster = await clusterOnce("to show its head's address", ({ head }) => head.podIP === HEAD_ADDRESS);
  return { cluster, pod, secret: secret?.name, operator };
}
