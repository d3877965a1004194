/** Waiting for Kueue, and quota that nothing uses. */
import type { FindingContext } from '../../model/findings.ts';
import type { Workload } from '../../model/objects.ts';
import type { RawFinding } from '../../model/results.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { humanDuration } from '../../util/format.ts';
import { type Detector, finding, warnAfterSettling } from '../messages/finding.ts';
import { kubectl, kubectlRay } from '../messages/suggestions.ts';
import { conditionOf } from '../state/conditions.ts';
import {
  holdsQuota,
  isActive,
  isAdmitted,
  liveWorkloads,
  unreadyChecks,
  whyPending,
} from '../state/kueue.ts';
import { createdAt, foreignController, refOf } from '../state/metadata.ts';
import { isTerminal } from '../state/suspension.ts';
import { podReadError, rayPods } from '../state/tree.ts';

/** Kueue's words for a Workload that no amount of freed quota would admit. */
const NEVER_ADMISSIBLE =
  /maximum capacity|unavailable in ClusterQueue|untolerated taint|node affinity|namespace doesn't match/;
const OUT_OF_QUOTA = /insufficient unused quota|preemption/i;

function notAdmitted(workload: Workload, isScaleUp: boolean, context: FindingContext): RawFinding {
  const why = whyPending(workload);
  const describe = kubectl('describe', workload);
  if (why === undefined) {
    const age = context.now - createdAt(workload);
    return finding('kueue-pending', warnAfterSettling(age), 'Kueue has not said why it waits', [
      'Check that Kueue is running: ',
      describe,
    ]);
  }
  const checks = unreadyChecks(workload);
  if (checks.length > 0) {
    const severity = checks.some(({ state }) => state === 'Rejected') ? 'error' : 'info';
    return finding('admission-check', severity, `quota is reserved, but ${why}`, describe);
  }
  const isInadmissible =
    conditionOf(workload, 'QuotaReserved')?.reason === 'Inadmissible' ||
    (NEVER_ADMISSIBLE.test(why) && !OUT_OF_QUOTA.test(why));
  const fix = isInadmissible
    ? `Waiting will not help: change what it asks for, or queue ${workload.spec.queueName}.`
    : 'Waiting can help: it is admitted once others free their quota.';
  if (isScaleUp)
    return finding(
      'scale-up-pending',
      isInadmissible ? 'warning' : 'info',
      `a scale-up waits for Kueue: ${why}`,
      fix,
    );
  return finding(
    isInadmissible ? 'kueue-inadmissible' : 'kueue-pending',
    isInadmissible ? 'error' : 'info',
    why,
    fix,
  );
}

function idleQuota(snapshot: Snapshot, workload: Workload, context: FindingContext): RawFinding[] {
  const { object } = snapshot;
  const mayRun = isAdmitted(workload) || !isActive(workload);
  if (!mayRun || foreignController(object) || podReadError(snapshot) || rayPods(snapshot).length > 0)
    return [];
  const since = conditionOf(workload, isActive(workload) ? 'QuotaReserved' : 'Evicted')?.lastTransitionTime;
  const age = context.now - (since ? Date.parse(since) : createdAt(workload));
  const fix =
    snapshot.traits.ignoresDeactivation || isTerminal(snapshot)
      ? kubectl('delete', object)
      : kubectlRay('suspend', object);
  const message = `${refOf(workload)} has held quota in queue ${workload.spec.queueName} for ${humanDuration(age)}, and no Pod exists`;
  return [finding('quota-held', warnAfterSettling(age), message, fix)];
}

export const queueFindings: Detector = (snapshot, context) => {
  const workloads = liveWorkloads(snapshot);
  return workloads.flatMap((workload) => [
    ...(isActive(workload) && !isAdmitted(workload)
      ? [notAdmitted(workload, workloads.some(isAdmitted), context)]
      : []),
    ...(holdsQuota(workload) ? idleQuota(snapshot, workload, context) : []),
  ]);
};
