/** Waiting for Kueue, and quota that nothing uses. */
import type { Workload } from '../../model/objects.ts';
import type { Finding } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { span } from '../../util/format.ts';
import { jobHasEnded } from '../jobs.ts';
import { holdsQuota, isActive, isAdmitted, liveWorkloads, unreadyChecks, whyPending } from '../kueue.ts';
import { conditionOf, createdAt, foreignController, kubectl, kubectlRay, nameOf, refOf } from '../meta.ts';
import { podGap, rayPods } from '../tree.ts';
import { type Detector, finding, type Setting, warnAfterSettling } from './finding.ts';

/** Kueue's words for a Workload that no amount of freed quota would admit. */
const HOPELESS =
  /maximum capacity|unavailable in ClusterQueue|untolerated taint|node affinity|namespace doesn't match/;
const MERELY_FULL = /insufficient unused quota|preemption/i;

function waiting(workload: Workload, isScaleUp: boolean, setting: Setting): Finding {
  const why = whyPending(workload);
  const describe = kubectl(setting, workload.metadata.namespace, 'describe', refOf(workload));
  if (why === undefined) {
    const age = setting.now - createdAt(workload);
    return finding(
      'kueue-pending',
      warnAfterSettling(age),
      'Kueue has not said why it waits',
      `Check that Kueue is running: ${describe}`,
    );
  }
  const checks = unreadyChecks(workload);
  if (checks.length > 0) {
    const severity = checks.some(({ state }) => state === 'Rejected') ? 'error' : 'info';
    return finding('admission-check', severity, `quota is reserved, but ${why}`, describe);
  }
  const isHopeless =
    conditionOf(workload, 'QuotaReserved')?.reason === 'Inadmissible' ||
    (HOPELESS.test(why) && !MERELY_FULL.test(why));
  const fix = isHopeless
    ? `Waiting will not help: change what it asks for, or queue ${workload.spec.queueName}.`
    : 'Waiting can help: it is admitted once others free their quota.';
  if (isScaleUp)
    return finding(
      'scale-up-pending',
      isHopeless ? 'warning' : 'info',
      `a scale-up waits for Kueue: ${why}`,
      fix,
    );
  return finding(
    isHopeless ? 'kueue-inadmissible' : 'kueue-pending',
    isHopeless ? 'error' : 'info',
    why,
    fix,
  );
}

function idleQuota(snapshot: Snapshot, workload: Workload, setting: Setting): Finding[] {
  const { object } = snapshot;
  const mayRun = isAdmitted(workload) || !isActive(workload);
  if (!mayRun || foreignController(object) || podGap(snapshot) || rayPods(snapshot).length > 0) return [];
  const since = conditionOf(workload, isActive(workload) ? 'QuotaReserved' : 'Evicted')?.lastTransitionTime;
  const age = setting.now - (since ? Date.parse(since) : createdAt(workload));
  const fix =
    object.kind === 'RayService' || (object.kind === 'RayJob' && jobHasEnded(object))
      ? kubectl(setting, object.metadata.namespace, 'delete', refOf(object))
      : kubectlRay(setting, 'suspend', nameOf(object));
  const message = `${refOf(workload)} has held quota in queue ${workload.spec.queueName} for ${span(age)}, and no Pod exists`;
  return [finding('quota-held', warnAfterSettling(age), message, fix)];
}

export const queueFindings: Detector = (snapshot, setting) => {
  const workloads = liveWorkloads(snapshot);
  return workloads.flatMap((workload) => [
    ...(isActive(workload) && !isAdmitted(workload)
      ? [waiting(workload, workloads.some(isAdmitted), setting)]
      : []),
    ...(holdsQuota(workload) ? idleQuota(snapshot, workload, setting) : []),
  ]);
};
