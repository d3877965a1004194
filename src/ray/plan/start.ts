/** Waiting for a resumed object to run. Only the operator makes Pods. */
import type { RayCluster } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { plural, span } from '../../util/format.ts';
import { isQueued, whyQueued } from '../kueue.ts';
import { annotationOf, foreignController, isDeleting, isTrue, refOf, timestamp } from '../meta.ts';
import { Annotation, ClusterCondition } from '../names.ts';
import { phaseOf } from '../phase.ts';
import { desiredAmong, desiredPods, isReady, whyUnready } from '../pods.ts';
import { isKind, podGap, rayPods } from '../tree.ts';
import { patching } from './actions.ts';
import type { Draft } from './draft.ts';
import { rejections } from './guards.ts';

/** After a race the operator can sleep for minutes, until the object changes. */
const WAKE_EVERY = 15_000;
/** How long Kueue gets to admit a Workload, or to say why it does not. */
const KUEUE_PATIENCE = 5000;

function wake(draft: Draft, variant: string, why: string): void {
  const { object } = draft.snapshot;
  if (draft.writesTo(object.metadata.uid)) return;
  const annotations = { [Annotation.wake]: `${timestamp(draft.now)} ${variant}` };
  draft.act(patching('wake', object, { metadata: { annotations } }, { variant, why }));
}

function keepOperatorAwake(draft: Draft, { object, pods }: Snapshot<RayCluster>): void {
  // Having finished a teardown after the resume, it would pause for 2 s before it noticed the resume.
  const finishedLate = draft.ever('teardown', isTrue(object, ClusterCondition.suspending));
  if (finishedLate && isTrue(object, ClusterCondition.suspended)) wake(draft, 'late', 'saves its pause');

  const made = desiredAmong(
    object.spec,
    pods.filter((pod) => !isDeleting(pod)),
  );
  const starved = made < desiredPods(object.spec) || isTrue(object, ClusterCondition.suspending);
  if (!starved || isTrue(object, ClusterCondition.replicaFailure) || foreignController(object)) return;
  const waited = draft.age(`starved:${made}`);
  const round = Math.floor(waited / WAKE_EVERY);
  draft.reached(draft.now - waited + (round + 1) * WAKE_EVERY);
  if (round === 0) return;
  const silence = `the operator has made no Pod for ${span(round * WAKE_EVERY)}`;
  draft.say('note', `${silence}; waking it`);
  wake(draft, `${made}/${round}`, silence);
}

/** Returns whether the wait is over, one way or the other. */
function hasStarted(draft: Draft): boolean {
  const { snapshot } = draft;
  const { object } = snapshot;
  if (isQueued(snapshot)) {
    if (whyQueued(snapshot) !== undefined || draft.lasted('queued', KUEUE_PATIENCE)) return true;
    draft.wait(refOf(object), 'Kueue has not looked at it yet');
    return false;
  }
  if (object.kind === 'RayCronJob') return true;
  const gap = podGap(snapshot);
  if (!draft.sees('Pod', gap)) return gap?.lasting ?? false;

  const { phase, message } = phaseOf(snapshot);
  const pods = rayPods(snapshot);
  if (phase === 'Failed') draft.fail(`the job failed: ${message}`);
  if ((phase === 'Ready' || phase === 'Running') && pods.length > 0) {
    draft.say('done', `${plural(pods.filter(isReady).length, 'Pod')} ready`, 'ready');
  }
  if (phase !== 'Starting' && phase !== 'Degraded') return true;

  const fault = rejections(draft, object)?.[0];
  if (fault) {
    draft.fail(`the operator will not start it: ${fault.message} [${fault.id}]`);
    return true;
  }
  draft.wait(refOf(object), message);
  for (const pod of pods.filter((each) => !isReady(each))) draft.wait(refOf(pod), whyUnready(pod));
  if (isKind(snapshot, 'RayCluster') && !draft.preview) keepOperatorAwake(draft, snapshot);
  return false;
}

export function awaitStart(draft: Draft): void {
  const { object } = draft.snapshot;
  const over = hasStarted(draft);
  if (annotationOf(object, Annotation.wake) === undefined) return;
  const unwake = patching('forget', object, { metadata: { annotations: { [Annotation.wake]: null } } });
  if (!over) draft.onLeaving(unwake);
  else if (!draft.writesTo(object.metadata.uid)) draft.act(unwake);
}
