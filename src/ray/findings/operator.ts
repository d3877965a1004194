/** What the operator cannot do, will not do, or has got wrong. */
import type { Finding } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { span } from '../../util/format.ts';
import { seenAt, warningsAbout } from '../events.ts';
import { jobHasEnded, jobIsAbandoned, stageOf } from '../jobs.ts';
import { adapterFor } from '../kinds/index.ts';
import { isQueued } from '../kueue.ts';
import {
  conditionOf,
  createdAt,
  foreignController,
  isDeleting,
  isTrue,
  kubectl,
  kubectlRay,
  nameOf,
  operatorWroteStatus,
  refOf,
} from '../meta.ts';
import { ClusterCondition } from '../names.ts';
import { phaseOf } from '../phase.ts';
import { headOf } from '../pods.ts';
import { rejectionsOf } from '../rejections.ts';
import { isSuspended, specSuspends, switchManagers } from '../suspension.ts';
import { clustersOf, isKind, podGap, rayPods } from '../tree.ts';
import { type Detector, finding, type Setting, warnAfterSettling } from './finding.ts';

/** The operator repeats a warning for as long as its cause lasts, but backs off to about this. */
const STILL_CURRENT = 20 * 60_000;

const CHECK_OPERATOR = 'Check that the KubeRay operator is running, and that it watches this namespace.';

const isUnsettled = (snapshot: Snapshot): boolean =>
  ['Starting', 'Degraded', 'Suspending'].includes(phaseOf(snapshot).phase);

function invalidSpec(snapshot: Snapshot, setting: Setting): Finding[] {
  const { object } = snapshot;
  const faults = rejectionsOf(object, setting.version);
  if (faults.length > 0) {
    return faults.map(({ id, message, fix }) =>
      finding('invalid-spec', 'error', `the operator rejects it: ${message} [${id}]`, fix),
    );
  }
  if (object.kind === 'RayJob' && jobIsAbandoned(object)) {
    const fix = `It does not recover; create it anew after ${kubectl(setting, object.metadata.namespace, 'delete', refOf(object))}`;
    return [finding('invalid-spec', 'error', `the operator rejected it: ${object.status?.message}`, fix)];
  }
  return [];
}

/** Warnings in the operator's, or the Job controller's, own words. */
function complaints(snapshot: Snapshot, setting: Setting): Finding[] {
  const { object, jobs } = snapshot;
  const fix = 'Mend the cause that it names; the operator tries again by itself.';
  const failure =
    object.kind === 'RayCluster' ? conditionOf(object, ClusterCondition.replicaFailure) : undefined;
  if (failure?.status === 'True') {
    const id = failure.reason?.includes('Delete') ? 'operator-warning' : 'create-failed';
    return [finding(id, 'error', `${failure.reason}: ${failure.message}`, fix)];
  }
  const unsettled = isUnsettled(snapshot);
  const subjects = [
    ...(unsettled ? [object] : []),
    ...jobs.filter(({ pods }) => pods.length === 0).map(({ job }) => job),
  ];
  // Whatever was made after a warning shows that its cause has passed.
  const progress = Math.max(setting.now - STILL_CURRENT, ...rayPods(snapshot).map(createdAt));
  return subjects.flatMap((subject) => {
    const event = warningsAbout(snapshot, subject).find((each) => seenAt(each) >= progress);
    if (!event) return [];
    const { reason = '', message } = event;
    if (reason.startsWith('Invalid')) {
      const command = kubectlRay(setting, 'validate', nameOf(object));
      return [finding('invalid-spec', 'error', `${reason}: ${message}`, command)];
    }
    const isCreation = /^Failed(To)?Create/.test(reason);
    return [
      finding(
        isCreation ? 'create-failed' : 'operator-warning',
        isCreation ? 'error' : 'warning',
        `${reason}: ${message}`,
        fix,
      ),
    ];
  });
}

function silence(snapshot: Snapshot, setting: Setting): Finding[] {
  const { object } = snapshot;
  const controller = foreignController(object);
  if (controller) {
    const message = `spec.managedBy is ${controller}, so the operator here leaves it alone`;
    return [finding('managed-elsewhere', 'info', message, `Look for its Pods where ${controller} runs it.`)];
  }
  if (object.kind === 'RayCronJob' || isDeleting(object) || podGap(snapshot) || !isUnsettled(snapshot))
    return [];
  const switchedAt = switchManagers(snapshot).map(({ time }) => Date.parse(time ?? '') || 0);
  const waited = setting.now - Math.max(createdAt(object), ...switchedAt);
  const report = (message: string, age = waited) => [
    finding('operator-silent', warnAfterSettling(age), message, CHECK_OPERATOR),
  ];

  if (isSuspended(snapshot)) {
    const untouched = specSuspends(object) && rayPods(snapshot).some((pod) => !isDeleting(pod));
    return untouched
      ? report(`the operator has not deleted its Pods, ${span(waited)} after the suspension`)
      : [];
  }
  if (adapterFor(object).stillDown(object) && rayPods(snapshot).length === 0) {
    return report(`the operator has not started it, ${span(waited)} after the resume`);
  }
  const age = setting.now - createdAt(object);
  const untouched = !operatorWroteStatus(object) && rayPods(snapshot).length + snapshot.children.length === 0;
  return untouched ? report(`no operator has acted on it since it was created ${span(age)} ago`, age) : [];
}

/** One cause for why the operator is not getting on, the most specific that there is. */
export const operatorFindings: Detector = (snapshot, setting) =>
  [invalidSpec, complaints, silence]
    .map((detect) => detect(snapshot, setting))
    .find((found) => found.length > 0) ?? [];

/** Kueue suspends the children of a waiting parent, and nothing ever resumes them. */
export const suspendedChildren: Detector = (snapshot, setting) => {
  const { object } = snapshot;
  if (object.kind === 'RayCluster' || object.kind === 'RayCronJob' || isDeleting(object)) return [];
  if (isSuspended(snapshot) || isQueued(snapshot) || (object.kind === 'RayJob' && jobHasEnded(object)))
    return [];
  return clustersOf(snapshot)
    .filter((child) => specSuspends(child.object))
    .map(({ object: child }) => {
      const spec = child.spec.suspend ? { suspend: false } : { idleSuspend: false };
      const patch = ['patch', refOf(child), '--type=merge', '-p', JSON.stringify({ spec })];
      const message = `${refOf(child)} is suspended, though ${refOf(object)} should be running`;
      return finding(
        'child-suspended',
        'error',
        message,
        kubectl(setting, child.metadata.namespace, ...patch),
      );
    });
};

const ENDED_RAY_JOB = ['SUCCEEDED', 'FAILED', 'STOPPED'];

export const statusFindings: Detector = (snapshot, setting) => {
  const { object } = snapshot;
  if (foreignController(object) || isDeleting(object) || podGap(snapshot)) return [];
  const stale = (stored: string) => [
    finding(
      'stale-status',
      'warning',
      `the stored status says ${stored}, but there is no head Pod`,
      CHECK_OPERATOR,
    ),
  ];
  const headless = !headOf(rayPods(snapshot));
  if (isKind(snapshot, 'RayCluster') && headless && snapshot.object.status?.state === 'ready')
    return stale('ready');
  if (isKind(snapshot, 'RayService') && headless && isTrue(snapshot.object, 'Ready')) return stale('Ready');
  if (object.kind !== 'RayJob') return [];

  const [stage, jobStatus = ''] = [stageOf(object), object.status?.jobStatus];
  const describe = kubectl(setting, object.metadata.namespace, 'describe', refOf(object));
  const disagree =
    (stage === 'Running' && ENDED_RAY_JOB.includes(jobStatus)) ||
    (stage === 'Complete' && ['PENDING', 'RUNNING', 'FAILED'].includes(jobStatus)) ||
    (stage === 'Failed' && ['RUNNING', 'SUCCEEDED'].includes(jobStatus));
  const failure = [object.status?.reason, object.status?.message].filter(Boolean).join(': ');
  return [
    ...(disagree
      ? [
          finding(
            'status-disagrees',
            'warning',
            `jobStatus is ${jobStatus}, but jobDeploymentStatus is ${stage}`,
            describe,
          ),
        ]
      : []),
    ...(stage === 'Failed'
      ? [finding('job-failed', 'warning', `the job failed${failure && `: ${failure}`}`, describe)]
      : []),
  ];
};
