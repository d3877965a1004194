/**
 * A RayCluster controller that deletes a suspended cluster's Pods, then its Services, as KubeRay PR 4935
 * proposes. No release does that, so there is no real one to run.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { type Api, ApiError, type KubeObject } from './api.ts';
import { GPU_NODE } from './cluster.ts';
import { podsOf, servicesOf } from './layout.ts';

const asOperator = { manager: 'kuberay-operator' };
const PASS_INTERVAL_MS = 100;

const isTrue = ({ status }: KubeObject, type: string): boolean =>
  (status?.conditions ?? []).some((each: any) => each.type === type && each.status === 'True');

async function reconcile(api: Api, cluster: KubeObject): Promise<void> {
  const { name, uid, resourceVersion } = cluster.metadata;
  const owned = async (kind: 'Pod' | 'Service') =>
    (await api.list(kind)).filter(({ metadata }) => metadata.ownerReferences?.[0]?.uid === uid);
  const [pods, services] = [await owned('Pod'), await owned('Service')];
  let [suspending, suspended] = [
    isTrue(cluster, 'RayClusterSuspending'),
    isTrue(cluster, 'RayClusterSuspended'),
  ];
  const suspend = cluster.spec.suspend === true;

  // As in the real operator, a pass acts on the conditions that the last pass wrote. So the first pass
  // after a resume still deletes.
  if (suspending || suspended) {
    for (const { kind, metadata } of pods.length > 0 ? pods : services)
      if (!metadata.deletionTimestamp) await api.delete(kind as 'Pod' | 'Service', metadata.name);
  } else if (!suspend) {
    for (const service of servicesOf(cluster)) {
      if (!services.some(({ metadata }) => metadata.name === service.metadata.name))
        await api.create(service, asOperator);
    }
    for (const pod of pods.length === 0 ? podsOf(cluster) : [])
      await api.create({ ...pod, spec: { ...pod.spec, nodeName: GPU_NODE } }, asOperator);
  }

  const isEmpty = pods.length + services.length === 0;
  if (suspending) [suspending, suspended] = [!isEmpty, isEmpty];
  else if (suspended) suspended = suspend;
  else suspending = suspend;
  const isReady = pods.length > 0 && pods.every((pod) => isTrue(pod, 'Ready'));
  const state = suspend && pods.length === 0 ? 'suspended' : isReady ? 'ready' : cluster.status?.state;
  const conditions = Object.entries({ RayClusterSuspending: suspending, RayClusterSuspended: suspended }).map(
    ([type, holds]) => ({
      type,
      status: holds ? 'True' : 'False',
      reason: type,
      message: '',
      lastTransitionTime: cluster.metadata.creationTimestamp,
    }),
  );
  const patch = { metadata: { resourceVersion }, status: { state, conditions } };
  await api.patch('RayCluster', `${name}/status`, patch, asOperator);
}

/** Gives the function that stops it. */
export function startDeletingOperator(api: Api): () => Promise<void> {
  const stopped = new AbortController();
  const running = (async () => {
    while (!stopped.signal.aborted) {
      for (const cluster of await api.list('RayCluster')) {
        await reconcile(api, cluster).catch((error) => {
          // Another writer came first, or a node port is not free yet; the next pass tries again.
          if (!(error instanceof ApiError)) throw error;
        });
      }
      await sleep(PASS_INTERVAL_MS);
    }
  })();
  return () => {
    stopped.abort();
    return running;
  };
}
