/** A RayCluster's conditions, computed from its Pods rather than copied from its status. */
import type { Pod, RayCluster } from '../model/objects.ts';
import type { ConditionReport } from '../model/report.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Standing } from './kinds/adapter.ts';
import { isTrue } from './meta.ts';
import { ClusterCondition } from './names.ts';
import { desiredAmong, desiredPods, headOf, isReady, whyUnready } from './pods.ts';
import { podGap } from './tree.ts';

type Verdict = Omit<ConditionReport, 'type'>;

function headVerdict(head: Pod | undefined): Verdict {
  if (!head) return { status: 'False', reason: 'HeadPodNotFound', message: '' };
  return isReady(head)
    ? { status: 'True', reason: 'HeadPodRunningAndReady', message: '' }
    : { status: 'False', reason: whyUnready(head), message: `pod/${head.metadata.name} is not ready` };
}

/** Until it is first provisioned a cluster needs every Pod. From then on, workers may come and go. */
function readyVerdict({ object, pods }: Snapshot<RayCluster>): Verdict {
  if (isTrue(object, ClusterCondition.provisioned)) return headVerdict(headOf(pods));
  const [ready, desired] = [desiredAmong(object.spec, pods.filter(isReady)), desiredPods(object.spec)];
  return ready === desired
    ? { status: 'True', reason: 'AllPodRunningAndReady', message: '' }
    : { status: 'False', reason: 'RayClusterPodsProvisioning', message: `${ready} of ${desired} Pods ready` };
}

export function conditionsOf(
  snapshot: Snapshot<RayCluster>,
  { phase, message }: Standing,
): ConditionReport[] {
  const unknown = (why: string): Verdict => ({ status: 'Unknown', reason: 'Unreadable', message: why });
  const gap = podGap(snapshot);
  const following = (type: string, holds: boolean): ConditionReport =>
    phase === 'Unknown'
      ? { type, ...unknown(message) }
      : { type, status: holds ? 'True' : 'False', reason: type, message: holds ? message : '' };
  return [
    { type: 'RayClusterReady', ...(gap ? unknown(gap.message) : readyVerdict(snapshot)) },
    { type: 'HeadPodReady', ...(gap ? unknown(gap.message) : headVerdict(headOf(snapshot.pods))) },
    following(ClusterCondition.suspending, phase === 'Suspending'),
    following(ClusterCondition.suspended, phase === 'Suspended'),
  ];
}
