import type { RayCluster } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { foreignController, isTrue, refOf } from '../meta.ts';
import { ClusterCondition } from '../names.ts';
import { notInUse } from '../plan/activity.ts';
import type { Draft } from '../plan/draft.ts';
import { deletePods, holdServices, podsGone, quotaReleased, removeServices } from '../plan/teardown.ts';
import { desiredAmong, desiredPods, headOf, isReady } from '../pods.ts';
import { isDownElsewhere } from '../suspension.ts';
import type { Adapter, Standing } from './adapter.ts';
import { settleClusterStatus } from './cluster-status.ts';

const stillDown = (object: RayCluster): boolean =>
  isTrue(object, ClusterCondition.suspending) || isTrue(object, ClusterCondition.suspended);

function running({ object, pods }: Snapshot<RayCluster>): Standing {
  const controller = foreignController(object);
  if (controller && pods.length === 0) {
    const phase = object.status?.state === 'ready' ? 'Ready' : 'Starting';
    return { phase, message: `as reported by ${controller}; its Pods run elsewhere` };
  }
  // While Suspending, the operator deletes every Pod whatever the spec says, ready or not.
  if (stillDown(object))
    return { phase: 'Starting', message: 'the operator has not left the last suspension yet' };
  const desired = desiredPods(object.spec);
  const ready = desiredAmong(object.spec, pods.filter(isReady));
  if (ready === desired) return { phase: 'Ready', message: '' };
  const message = `${ready} of ${desired} Pods ready${headOf(pods) ? '' : ', no head'}`;
  return { phase: isTrue(object, ClusterCondition.provisioned) ? 'Degraded' : 'Starting', message };
}

function awaitMirror(draft: Draft<Snapshot<RayCluster>>, controller: string): boolean {
  const { snapshot } = draft;
  if (isDownElsewhere(snapshot)) return true;
  draft.wait(refOf(snapshot.object), `${controller} manages it, and has not reported it suspended`);
  return false;
}

function takeDown(draft: Draft<Snapshot<RayCluster>>): void {
  const { object, pods } = draft.snapshot;
  const controller = foreignController(object);
  deletePods(draft, pods);
  const gone = podsGone(draft) && (!controller || awaitMirror(draft, controller));
  if (!draft.passes(gone)) return holdServices(draft);
  const going = removeServices(draft);
  if (gone && !controller) settleClusterStatus(draft, going);
  quotaReleased(draft);
}

export const cluster: Adapter<RayCluster> = {
  clusterSpec: (object) => object.spec,
  running,
  maySuspend: notInUse,
  takeDown,
  stillDown,
};
