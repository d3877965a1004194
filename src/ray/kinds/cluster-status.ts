/** Writing a RayCluster's status in place of an operator that is absent, slow or ignoring it. */
import type { Condition, RayCluster } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { conditionOf, isTrue, operatorWroteStatus, pluginOwns, refOf, timestamp } from '../meta.ts';
import { ClusterCondition } from '../names.ts';
import { patching } from '../plan/actions.ts';
import type { Draft } from '../plan/draft.ts';
import { isSuspended } from '../suspension.ts';

type ClusterDraft = Draft<Snapshot<RayCluster>>;

/** How long the operator gets, from when the Pods are gone. */
const PATIENCE = 2000;

const { provisioned, suspending, suspended } = ClusterCondition;

/**
 * An operator before 1.3, or with `RayClusterStatusConditions` off, has finished a pass without them. It
 * would never clear a Suspending that we wrote, and some releases then delete every Pod for ever.
 */
const keepsNoConditions = (cluster: RayCluster): boolean =>
  cluster.status?.lastUpdateTime !== undefined &&
  !conditionOf(cluster, suspending) &&
  !conditionOf(cluster, suspended);

function write(draft: ClusterDraft, why: string, changes: readonly Condition[]): void {
  const { object } = draft.snapshot;
  const changed = changes.map((change) => {
    const before = conditionOf(object, change.type);
    const kept = before?.status === change.status ? before.lastTransitionTime : undefined;
    return { reason: change.type, message: '', ...change, lastTransitionTime: kept ?? timestamp(draft.now) };
  });
  const others = (object.status?.conditions ?? []).filter(
    ({ type }) => !changes.some((each) => each.type === type),
  );
  const status = {
    state: 'suspended',
    ...(!keepsNoConditions(object) && { conditions: [...others, ...changed] }),
  };
  const variant = JSON.stringify(changes);
  const attempt = draft.act(patching('write-status', object, { status }, { why, variant }));
  if (attempt) {
    const cause = attempt.message ?? 'the operator wrote it back';
    draft.say('warning', `the stored status is left to the operator: ${cause}`, 'stand-in');
  }
}

function suspendingMessage(going: readonly string[] | undefined): string {
  if (!going) return 'Pods are gone; Services could not be read';
  return going.length > 0 ? `Pods are gone; waiting for Services ${going.join(', ')}` : 'Pods are gone';
}

/**
 * Kueue frees quota on `status.state`, so that depends on the Pods alone. `going` names the Services that
 * `RayClusterSuspended` waits for, and is undefined while they cannot be read.
 */
export function settleClusterStatus(draft: ClusterDraft, going: readonly string[] | undefined): void {
  const { object } = draft.snapshot;
  if (!isSuspended(draft.snapshot)) return;
  const hasOperator = draft.ever('operator', operatorWroteStatus(object));
  const message = suspendingMessage(going);

  if (object.status?.state !== 'suspended') {
    if (!draft.preview && !draft.lasted('pods-gone', PATIENCE)) {
      return draft.wait(refOf(object), 'the operator has not marked it suspended');
    }
    return write(draft, 'unless the operator marks it suspended', [
      {
        type: provisioned,
        status: 'False',
        reason: 'RayClusterPodsProvisioning',
        message: 'The cluster is suspended',
      },
      { type: suspending, status: 'True', message },
      { type: suspended, status: 'False' },
    ]);
  }

  if (draft.made('write-status').length > 0)
    draft.say('done', 'marked suspended, since the operator did not');
  const isOurs = pluginOwns(object, 'f:status', 'f:conditions', `k:{"type":"${suspending}"}`, 'f:status');
  if (!isTrue(object, suspending)) return;
  if (!isOurs && !pluginOwns(object, 'f:status', 'f:state')) {
    // An operator that is still suspending may yet delete the Services that would be reported as remaining.
    const committed = draft.made('suspend').length + draft.made('deactivate').length > 0;
    if (committed && draft.snapshot.services.length > 0 && !draft.lasted('operator-finishes', PATIENCE))
      draft.wait(refOf(object), 'the operator has not finished suspending it');
    return;
  }

  // A slow operator wakes with a stale cache and recreates the Pods. It deletes them again only while
  // Suspending; under a Suspended that it did not write, they would run on.
  if (going?.length === 0 && !hasOperator) {
    write(draft, 'no operator has written its status', [
      { type: suspending, status: 'False' },
      { type: suspended, status: 'True' },
    ]);
  } else if (conditionOf(object, suspending)?.message !== message) {
    write(draft, 'names the Services still going', [{ type: suspending, status: 'True', message }]);
  }
}
