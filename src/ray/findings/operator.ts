/** What the operator cannot do, will not do, or has got wrong. */
import type { FindingContext } from '../../model/findings.ts';
import type { Event } from '../../model/objects.ts';
import type { RawFinding } from '../../model/results.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { humanDuration } from '../../util/format.ts';
import { validate } from '../../validate/index.ts';
import { adapterFor } from '../kinds/index.ts';
import {
  CHECK_OPERATOR,
  type Detector,
  finding,
  MEND_THE_CAUSE,
  warnAfterSettling,
} from '../messages/finding.ts';
import { kubectl, kubectlRay } from '../messages/suggestions.ts';
import { isUnsettled } from '../phase.ts';
import { seenAt, warningsAbout } from '../state/events.ts';
import { isKueueManaged, isQueued } from '../state/kueue.ts';
import { operatorWroteStatus } from '../state/managed-fields.ts';
import { createdAt, foreignController, isDeleting, refOf } from '../state/metadata.ts';
import {
  isSuspensionRequested,
  isTerminal,
  specSuspends,
  suspendFieldManagers,
  wantsNoPods,
} from '../state/suspension.ts';
import { clustersOf, podReadError, rayPods } from '../state/tree.ts';
import { operatorRejections } from '../state/validity.ts';

/** The operator repeats a warning for as long as its cause lasts, but backs off to about this. */
const EVENT_LIFETIME_MS = 20 * 60_000;

/** The operator tries again at once, with the newer object. */
const isConflict = ({ message = '' }: Event): boolean => message.includes('the object has been modified');

const invalidSpec: Detector = ({ object }, context) =>
  operatorRejections(object, context.version).map(({ id, message, fix }) =>
    finding('invalid-spec', 'error', `the operator rejects it: ${message} [${id}]`, fix),
  );

const reportedFailure: Detector = ({ object }) => adapterFor(object).reportedFailure?.(object) ?? [];

/** Warnings in the operator's, or the Job controller's, own words. */
function warningEvents(snapshot: Snapshot, context: FindingContext): RawFinding[] {
  const { object, jobs } = snapshot;
  const subjects = [
    ...(isUnsettled(snapshot) ? [object] : []),
    ...jobs.filter(({ pods }) => pods.length === 0).map(({ job }) => job),
  ];
  // A Pod that was created after a warning shows that the warning's cause has passed.
  const progress = Math.max(context.now - EVENT_LIFETIME_MS, ...rayPods(snapshot).map(createdAt));
  return subjects.flatMap((subject) => {
    const event = warningsAbout(snapshot, subject).find(
      (each) => seenAt(each) >= progress && !isConflict(each),
    );
    if (!event) return [];
    const { reason = '', message } = event;
    const text = `${reason}: ${message}`;
    if (reason.startsWith('Invalid'))
      return finding('invalid-spec', 'error', text, kubectlRay('validate', object));
    return /^Failed(To)?Create/.test(reason)
      ? finding('create-failed', 'error', text, MEND_THE_CAUSE)
      : finding('operator-warning', 'warning', text, MEND_THE_CAUSE);
  });
}

function operatorSilence(snapshot: Snapshot, context: FindingContext): RawFinding[] {
  const { object } = snapshot;
  const controller = foreignController(object);
  if (controller) {
    const message = `spec.managedBy is ${controller}, so the operator here leaves it alone`;
    return [finding('managed-elsewhere', 'info', message, `Look for its Pods where ${controller} runs it.`)];
  }
  if (isDeleting(object) || podReadError(snapshot) || !isUnsettled(snapshot)) return [];
  const switchedAt = suspendFieldManagers(snapshot).map(({ time }) => Date.parse(time ?? '') || 0);
  const waited = context.now - Math.max(createdAt(object), ...switchedAt);
  const report = (message: string, age = waited) => [
    finding('operator-silent', warnAfterSettling(age), message, CHECK_OPERATOR),
  ];

  if (isSuspensionRequested(snapshot)) {
    const untouched = specSuspends(object) && rayPods(snapshot).some((pod) => !isDeleting(pod));
    return untouched
      ? report(`the operator has not deleted its Pods, ${humanDuration(waited)} after the suspension`)
      : [];
  }
  if (snapshot.traits.statusShowsSuspension(object) && rayPods(snapshot).length === 0) {
    return report(`the operator has not started it, ${humanDuration(waited)} after the resume`);
  }
  const age = context.now - createdAt(object);
  const untouched = !operatorWroteStatus(object) && rayPods(snapshot).length + snapshot.children.length === 0;
  return untouched
    ? report(`no operator has acted on it since it was created ${humanDuration(age)} ago`, age)
    : [];
}

/** The most specific cause that is known for the operator's lack of progress. */
export const operatorFindings: Detector = (snapshot, context) =>
  [invalidSpec, reportedFailure, warningEvents, operatorSilence]
    .map((detect) => detect(snapshot, context))
    .find((found) => found.length > 0) ?? [];

/** The operator has no objection to these, and says nothing of them outside its log. */
export const cannotRun: Detector = (snapshot, { version }) =>
  wantsNoPods(snapshot) || !isUnsettled(snapshot)
    ? []
    : validate(snapshot.object, { version, live: true })
        .filter(({ enforcer }) => enforcer === 'ray')
        .map(({ id, message, fix }) => finding('cannot-run', 'error', `${message} [${id}]`, fix));

/** Kueue suspends the children of a waiting parent, and nothing ever resumes them. */
export const suspendedChildren: Detector = (snapshot) => {
  const { object, traits } = snapshot;
  if (!traits.runsInChildClusters || isDeleting(object)) return [];
  if (isSuspensionRequested(snapshot) || isQueued(snapshot) || isTerminal(snapshot)) return [];
  return clustersOf(snapshot)
    .filter((child) => specSuspends(child.object))
    .map(({ object: child }) => {
      const message = `${refOf(child)} is suspended, though ${refOf(object)} should be running`;
      if (
        object.kind === 'RayService' &&
        object.spec.rayClusterConfig?.suspend &&
        !isKueueManaged(snapshot)
      ) {
        const stop = [
          'To run it, remove rayClusterConfig.suspend. To stop it: ',
          kubectlRay('suspend', object),
        ];
        return finding(
          'child-suspended',
          'error',
          `${message}; suspend in rayClusterConfig does not stop a service`,
          stop,
        );
      }
      const spec = child.spec.suspend ? { suspend: false } : { idleSuspend: false };
      const fix = kubectl('patch', child, '--type=merge', '-p', JSON.stringify({ spec }));
      return finding('child-suspended', 'error', message, fix);
    });
};

export const storedStatusFindings: Detector = (snapshot) => {
  const { object } = snapshot;
  if (foreignController(object) || isDeleting(object) || podReadError(snapshot)) return [];
  return adapterFor(object).statusFindings?.(snapshot) ?? [];
};
