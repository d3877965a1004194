import { isDeepStrictEqual } from 'node:util';
import type { SuspendRequest } from '../../model/request.ts';
import type { SuspensionRecord } from '../../model/stored.ts';
import { whyOverridden } from '../attempts.ts';
import { jobHasFinished, whyRayJobMayRun } from '../jobs.ts';
import { adapterFor } from '../kinds/index.ts';
import { holdsQuota, isActive, isHeld, isKueues, liveWorkloads } from '../kueue.ts';
import { annotationOf, isDeleting, kubectlRay, nameOf, refOf, timestamp } from '../meta.ts';
import { Annotation, Manager } from '../names.ts';
import { currentRecord } from '../record.ts';
import { restorePatch, wasReplacedWhileRunning } from '../services/manifest.ts';
import { releaseOf } from '../services/release.ts';
import { readRecord } from '../stored.ts';
import { isCommitted, isSuspended, specSuspends, whoSwitched } from '../suspension.ts';
import { gapIn, isKind, rayPods } from '../tree.ts';
import { patching, recording } from './actions.ts';
import type { Draft } from './draft.ts';
import * as guards from './guards.ts';
import { storeRecord, surveyFor, warnOfServicesLostWithClusters } from './teardown.ts';
import { tidy } from './tidy.ts';

/** How long Kueue gets to finish a deactivated slice before the next is deactivated all the same. */
const SLICE_PATIENCE = 5000;
/** The refusals that the Services in a record may be the cause of. */
const INVALID_OR_TOO_LARGE = [400, 413, 422];

/** From an earlier suspension, keeps only the Services that still lack what was recorded. */
function unrestored(draft: Draft, record: SuspensionRecord): SuspensionRecord['services'] {
  const { snapshot } = draft;
  if (!isKind(snapshot, 'RayCluster')) return [];
  if (gapIn(snapshot, 'Service')) return record.services;
  return record.services.filter((recorded) => {
    const live = snapshot.services.find(({ metadata }) => metadata.name === recorded.name);
    if (!live || isDeleting(live)) return true;
    const patch = restorePatch(live, releaseOf(live, record), { recorded, cluster: snapshot.object });
    if (!patch || !wasReplacedWhileRunning(live, recorded, snapshot.pods)) return patch;
    draft.say(
      'warning',
      `${refOf(live)} was replaced since the last suspension, and is recorded as it is now`,
    );
    return false;
  });
}

/** An existing suspension keeps its author and reason, unless its target is named with a new reason. */
function wantedRecord(draft: Draft, request: SuspendRequest): SuspensionRecord | undefined {
  const record = currentRecord(draft.snapshot, request.services);
  const isNew = !isSuspended(draft.snapshot);
  const { reason = '' } = request;
  if (!isNew && !(request.named && reason && reason !== record.reason)) return record;
  const by = draft.ask({ about: 'user' });
  if (by === undefined) return undefined;
  const authored = { ...record, by, reason, at: timestamp(draft.now - draft.age('requested')) };
  return isNew ? { ...authored, services: unrestored(draft, record) } : authored;
}

function patchSpec(draft: Draft, record: SuspensionRecord): void {
  const { snapshot } = draft;
  const { object } = snapshot;
  const extra = adapterFor(object).alsoCommits?.(object);
  const commit = (stored: SuspensionRecord, variant?: string) =>
    patching(
      'suspend',
      object,
      { metadata: recording(stored), spec: { suspend: true, ...extra?.spec } },
      { variant },
    );
  const bare = { ...record, ...extra?.record };
  // Recording the Services now saves a write later, but must never stand in the commit's way.
  if (object.kind === 'RayCluster' && !gapIn(snapshot, 'Service')) {
    const attempt = draft.act(commit(surveyFor(draft, bare).record, 'with-services'));
    if (!attempt) return;
    if (!INVALID_OR_TOO_LARGE.includes(attempt.status ?? 0)) return draft.insist(attempt.action);
  }
  draft.insist(commit(bare));
}

/** Under Kueue the record goes first, so that no hold is ever without one. */
function hold(draft: Draft, bare: SuspensionRecord): void {
  const { snapshot } = draft;
  const { object } = snapshot;
  const record = withServices(draft, bare);
  const wasWritten = draft.made('record').length > 0;
  // Services that change meanwhile are recorded again after the hold, so that they cannot delay it.
  const ignored = { at: record.at, ...(wasWritten && { services: record.services }) };
  const isStored = isDeepStrictEqual({ ...readRecord(object).value, ...ignored }, record);
  if (!isStored && !wasWritten)
    draft.state.recordBefore = annotationOf(object, Annotation.suspension) ?? null;
  const refusal = isStored ? undefined : storeRecord(draft, record);
  if (refusal) draft.fail(refusal);
  if (!draft.passes(isStored)) return;
  // Of an elastic object's two slices, the admitted one must go first and be finished by Kueue. If the
  // pending one goes first, Kueue finishes it, fails to make it again, and never suspends the object.
  const workloads = liveWorkloads(snapshot).toSorted((a, b) => +holdsQuota(b) - +holdsQuota(a));
  for (const [index, workload] of workloads.entries()) {
    if (isActive(workload)) draft.insist(patching('deactivate', workload, { spec: { active: false } }));
    if (index === workloads.length - 1 || draft.preview) continue;
    if (isActive(workload)) return;
    if (!draft.lasted(`slice:${workload.metadata.uid}`, SLICE_PATIENCE)) {
      return draft.waitToBegin(refOf(workload), 'Kueue has not finished this slice');
    }
  }
}

function commit(draft: Draft, request: SuspendRequest): boolean {
  const { snapshot } = draft;
  const extra = adapterFor(snapshot.object).alsoCommits?.(snapshot.object);
  const allowed =
    guards.notRevertedByGitOps(draft, [
      'suspend',
      ...(request.allowShutdown ? Object.keys(extra?.spec ?? {}) : []),
    ]) &&
    guards.workloadsWritable(draft) &&
    (isSuspended(snapshot) ||
      draft.made('deactivate').length > 0 ||
      adapterFor(snapshot.object).maySuspend(draft, request));
  const wanted = allowed && wantedRecord(draft, request);
  if (!wanted) return false;
  warnOfServicesLostWithClusters(draft);
  const record = { ...wanted, manager: Manager.plugin };
  if (isKueues(snapshot)) hold(draft, record);
  else patchSpec(draft, record);
  return true;
}

/** Stores a changed reason, policy or child. None of that is worth stopping the teardown for. */
export function updateRecord(draft: Draft, record: SuspensionRecord): void {
  const { value: stored, problem } = readRecord(draft.snapshot.object);
  const implied = stored ?? { ...currentRecord(draft.snapshot), children: [] };
  if (!problem && isDeepStrictEqual(record, implied)) return;
  const refusal = storeRecord(draft, record);
  if (refusal) draft.fail(refusal);
}

/** Without its record, a suspension has lost its author, its policy and whatever a resume must undo. */
function recordLanded(draft: Draft): boolean {
  const [commit] = draft.made('suspend');
  if (!commit?.overridden?.some((field) => field.endsWith(Annotation.suspension))) return true;
  draft.fail(`the suspension is not recorded: ${whyOverridden(commit)}`);
  return false;
}

/** Some operators delete a RayCluster's Services once its Pods are gone, so they are recorded before that. */
function withServices(draft: Draft, record: SuspensionRecord): SuspensionRecord {
  const { snapshot } = draft;
  const wasRefused = [...draft.memory.attempts.values()].some(
    ({ action, status = 0 }) => action.write.uid === record.uid && INVALID_OR_TOO_LARGE.includes(status),
  );
  const canRecord = isKind(snapshot, 'RayCluster') && !gapIn(snapshot, 'Service') && !wasRefused;
  return canRecord ? surveyFor(draft, record).record : record;
}

/** What follows the commit, once Kueue, if it is in charge, has passed the hold on to the operator. */
export function takeDown(draft: Draft): void {
  const { object } = draft.snapshot;
  draft.state.teardownBegun = true;
  if (draft.made('deactivate').length > 0) draft.say('done', 'Workload deactivated');
  warnOfServicesLostWithClusters(draft);
  if (isCommitted(draft.snapshot) && !specSuspends(object))
    draft.wait(refOf(object), 'Kueue has not suspended it');
  if (draft.passes(specSuspends(object))) adapterFor(object).takeDown(draft);
}

/** How the suspension was undone during this run, if it was. */
function reversal(draft: Draft): string | undefined {
  const { snapshot } = draft;
  const held = draft.made('deactivate').map(({ action }) => action.write.uid);
  const wasHeld = draft.ever('held', isHeld(snapshot) || held.length > 0);
  if (wasHeld && !isKueues(snapshot)) return 'its Workload is gone, and the next one will be active';
  const committed = isCommitted(snapshot);
  if (!draft.ever('committed', committed) || committed) return undefined;
  const overridden = [...draft.made('suspend'), ...draft.made('deactivate')].find(({ overridden: fields }) =>
    fields?.some((field) => field === 'spec.suspend' || field === 'spec.active'),
  );
  if (overridden) return whyOverridden(overridden);
  const fresh = liveWorkloads(snapshot).find((each) => isActive(each) && !held.includes(each.metadata.uid));
  return fresh && held.length > 0
    ? `Kueue made the new, active ${refOf(fresh)}`
    : `it was reverted by ${whoSwitched(snapshot)}`;
}

const maySuspendAtAll = (draft: Draft): boolean =>
  guards.notAChildCluster(draft) &&
  guards.notKept(draft) &&
  guards.recordReadable(draft) &&
  guards.workloadsReadable(draft) &&
  guards.workloadInPlace(draft);

export function planSuspend(draft: Draft, request: SuspendRequest): void {
  const { snapshot } = draft;
  const { object } = snapshot;
  const committed = isCommitted(snapshot);
  const begun =
    draft.ever('committed', draft.made('suspend').length > 0) || draft.made('deactivate').length > 0;

  if (object.kind === 'RayJob' && jobHasFinished(object)) {
    const cleanup = kubectlRay(request, 'cleanup', nameOf(object), '--finished');
    const mayRun = rayPods(snapshot).length > 0 && whyRayJobMayRun(object);
    const advice = mayRun || `${cleanup} removes what it left running`;
    if (begun) return void draft.end('failed', `it finished before the suspension took effect; ${advice}`);
    return void draft.end('done', `it has finished; ${advice}`);
  }
  if (!guards.notDeleting(draft)) return;
  if (!begun && !maySuspendAtAll(draft)) return;

  const undone = reversal(draft);
  if (undone) {
    // Never fight: say what happened, and put back what was taken.
    draft.fail(`the suspension did not last: ${undone}; it is not repeated`);
    return tidy(draft);
  }
  if (committed) {
    // From here on, a record that this run wrote has its hold, and is not to be withdrawn.
    draft.state.recordBefore = undefined;
    const record = wantedRecord(draft, request);
    if (record && recordLanded(draft)) updateRecord(draft, begun ? withServices(draft, record) : record);
    takeDown(draft);
  } else if (commit(draft, request) && draft.passes(false)) takeDown(draft);
}
