import type { CleanupRequest } from '../../model/request.ts';
import { span } from '../../util/format.ts';
import { KUBERAY_FINALIZERS } from '../finalizers.ts';
import { jobHasEnded } from '../jobs.ts';
import { isHeld, isQueued, lacksWorkload } from '../kueue.ts';
import { deletingSince, isDeleting, refOf } from '../meta.ts';
import { currentRecord } from '../record.ts';
import { isSuspended } from '../suspension.ts';
import { family, isKind } from '../tree.ts';
import { patching } from './actions.ts';
import type { Draft } from './draft.ts';
import { removeFinishedJobsRemains } from './finished.ts';
import * as guards from './guards.ts';
import { hasTraces } from './restore.ts';
import { takeDown, updateRecord } from './suspend.ts';
import { tidy } from './tidy.ts';

/** One write for each stuck object, which keeps every finalizer that is not KubeRay's. */
function removeFinalizers(draft: Draft, request: CleanupRequest): void {
  const { snapshot } = draft;
  // A RayCronJob's jobs are targets of their own.
  const members = snapshot.object.kind === 'RayCronJob' ? [snapshot] : family(snapshot);
  const held = members
    .map(({ object }) => ({
      object,
      all: object.metadata.finalizers ?? [],
      age: draft.now - deletingSince(object),
    }))
    .filter(({ object, all }) => isDeleting(object) && all.some((name) => KUBERAY_FINALIZERS.has(name)));
  const stuck = held.filter(({ age }) => age >= request.olderThan);

  for (const { object, all, age } of stuck) {
    const finalizers = all.filter((name) => !KUBERAY_FINALIZERS.has(name));
    const cost = all.flatMap((name) => KUBERAY_FINALIZERS.get(name)?.cost ?? []).join('; ');
    const why = `deleting for ${span(age)}; ${cost}`;
    const attempt = draft.act(patching('remove-finalizers', object, { metadata: { finalizers } }, { why }));
    // Losing its last finalizer deletes the object without a new version, so only the watch tells.
    if (attempt?.outcome === 'done') draft.wait(refOf(object), 'released, but still there');
    else if (attempt?.message) draft.fail(attempt.message);
  }
  if (held[0] && stuck.length === 0 && isDeleting(snapshot.object)) {
    draft.end(
      'skipped',
      `${refOf(held[0].object)} has been deleting for only ${span(held[0].age)}; see --older-than`,
    );
  }
}

function finishSuspension(draft: Draft): void {
  const { snapshot } = draft;
  // Kueue's webhook suspends a new object before there is a Workload to show that it is only queued.
  if (lacksWorkload(snapshot) && !hasTraces(snapshot)) return void draft.end('skipped', 'queued');
  if (isKind(snapshot, 'RayService') && isHeld(snapshot)) {
    return void draft.end('skipped', "Kueue's hold does not stop a RayService");
  }
  if (!guards.recordReadable(draft)) return;
  updateRecord(draft, currentRecord(snapshot, draft.request.services));
  takeDown(draft);
}

function clean(draft: Draft, request: CleanupRequest): void {
  const { snapshot } = draft;
  const { object } = snapshot;
  if (request.finalizers) removeFinalizers(draft, request);
  // Whatever follows may skip the object, and must not take those writes with it.
  if (draft.isOpen || draft.hasFailed) return;
  if (isDeleting(object) || !guards.notAChildCluster(draft) || !guards.workloadsReadable(draft)) return;

  if (object.kind === 'RayJob' && jobHasEnded(object)) {
    if (request.finished) removeFinishedJobsRemains(draft, object, request);
  } else if (isSuspended(snapshot) && !isQueued(snapshot)) finishSuspension(draft);
  else {
    if (hasTraces(snapshot)) tidy(draft);
    const isUntouched = !draft.isOpen && !draft.hasFailed && draft.memory.attempts.size === 0;
    if (isQueued(snapshot) && isUntouched) draft.end('skipped', 'queued');
  }
}

export function planCleanup(draft: Draft, request: CleanupRequest): void {
  clean(draft, request);
  // Most objects need nothing, and then it is no news that they are kept.
  if (draft.isOpen) guards.notKept(draft);
}
