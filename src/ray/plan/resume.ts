import type { ResumeRequest } from '../../model/request.ts';
import { jobHasFinished, jobIsAbandoned } from '../jobs.ts';
import { adapterFor } from '../kinds/index.ts';
import { isActive, isHeld, isKueues, isQueued, liveWorkloads } from '../kueue.ts';
import { annotationOf, isTrue, kubectlRay, nameOf } from '../meta.ts';
import { Annotation, ClusterCondition, Manager } from '../names.ts';
import { phaseOf } from '../phase.ts';
import { readRecord } from '../stored.ts';
import { isIdleSuspended, isSuspended, suspensionOf, switchManagers, whoSwitched } from '../suspension.ts';
import { patching } from './actions.ts';
import { reportAddresses } from './addresses.ts';
import type { Draft } from './draft.ts';
import * as guards from './guards.ts';
import {
  forgetting,
  hasTraces,
  needsTargetsRecord,
  operatorLeftSuspension,
  restoreServices,
} from './restore.ts';
import { awaitStart } from './start.ts';
import { forget } from './tidy.ts';

/**
 * The fields to set false. None is ever removed: up to KubeRay 1.7 that leaves a cluster suspended for
 * good. None is added needlessly either: under `upgradeStrategy.type: Recreate` that replaces every Pod.
 */
function switchesOff({ snapshot }: Draft): Record<string, false> {
  const { object } = snapshot;
  const stranded =
    object.kind === 'RayCluster' &&
    object.spec.suspend === undefined &&
    isTrue(object, ClusterCondition.suspended);
  const suspend = !isKueues(snapshot) && (object.spec.suspend === true || stranded);
  return { ...(suspend && { suspend: false }), ...(isIdleSuspended(object) && { idleSuspend: false }) };
}

function hasReason(draft: Draft, wanted: string): boolean {
  const { snapshot } = draft;
  const suspension = suspensionOf(snapshot);
  // A record on a running object is a resume that was cut short.
  const reason = suspension ? suspension.reason : readRecord(snapshot.object).value?.reason;
  if (reason === wanted) return true;
  const hasAnyRecord = annotationOf(snapshot.object, Annotation.suspension) !== undefined;
  // So is our hold on a job with no record: that goes just before the hold does.
  const isBareHold = isHeld(snapshot) && suspension?.manager === Manager.plugin && !hasAnyRecord;
  if (isBareHold && snapshot.object.kind === 'RayJob') return true;
  if (!suspension) return draft.end('skipped', 'it is not suspended');
  return draft.end(
    'skipped',
    `suspended by ${suspension.by} ${reason ? `for "${reason}"` : 'with no reason'}`,
  );
}

/** Whether an object that is not suspended is still on its way back from being so. */
function isResuming({ snapshot }: Draft): boolean {
  const { object } = snapshot;
  if (hasTraces(snapshot) || adapterFor(object).stillDown(object)) return true;
  // The operator leaves this state in place until every Pod is ready.
  if (object.kind === 'RayCluster' && object.status?.state === 'suspended') return true;
  const resumedByUs = switchManagers(snapshot).some(({ manager }) => manager === Manager.plugin);
  return resumedByUs && phaseOf(snapshot).phase === 'Starting';
}

/** New children inherit their parent's annotations, so a parent's record goes before it can have any. */
function commit(draft: Draft, spec: Record<string, false>): void {
  const { snapshot } = draft;
  const { object } = snapshot;
  const isParent = object.kind !== 'RayCluster';
  if (Object.keys(spec).length > 0) {
    const undone = adapterFor(object).undoes?.(draft);
    const metadata = isParent ? forgetting(draft) : undefined;
    if (draft.passes(true))
      draft.insist(patching('resume', object, { metadata, spec: { ...spec, ...undone } }));
  } else if (isParent && !draft.passes(forget(draft))) return;
  for (const workload of liveWorkloads(snapshot).filter((each) => !isActive(each))) {
    draft.insist(patching('activate', workload, { spec: { active: true } }));
  }
}

function mayResume(draft: Draft, request: ResumeRequest): boolean {
  const { object } = draft.snapshot;
  if (!(guards.notAChildCluster(draft) && guards.workloadsReadable(draft))) return false;
  if (request.onlyReason !== undefined && !hasReason(draft, request.onlyReason)) return false;
  if (!guards.workloadInPlace(draft)) return false;
  if (object.kind === 'RayJob' && jobIsAbandoned(object)) {
    return draft.end(
      'refused',
      'it failed validation, from which the operator never recovers; create it anew',
    );
  }
  if (object.kind === 'RayJob' && jobHasFinished(object) && !hasTraces(draft.snapshot)) {
    return draft.end('done', 'it has finished, and does not run again');
  }
  const { problem } = readRecord(object);
  if (problem && !request.force) {
    draft.say(
      'warning',
      `${problem}, so nothing is restored from it; --force drops it`,
      Annotation.suspension,
    );
  }
  return true;
}

export function planResume(draft: Draft, request: ResumeRequest): void {
  const { snapshot } = draft;
  const { object } = snapshot;
  const adapter = adapterFor(object);
  if (!guards.notDeleting(draft)) return;
  if (!draft.ever('allowed', draft.ever('allowed', false) || mayResume(draft, request))) return;

  const spec = switchesOff(draft);
  const held = liveWorkloads(snapshot).some((workload) => !isActive(workload));
  const committed = Object.keys(spec).length === 0 && !held;
  if (draft.ever('committed', committed) && isSuspended(snapshot)) {
    return void draft.end(
      'failed',
      `it was suspended again by ${whoSwitched(snapshot)}; the resume is not repeated`,
    );
  }
  const unreadable = request.force && readRecord(object).problem !== undefined;
  if (!draft.ever('resuming', !committed || unreadable || isResuming(draft))) {
    if (draft.sees('Service', snapshot.gaps.Service)) draft.end('done');
    return;
  }

  // A parent's commit drops its record, so what only that record can restore comes first.
  const restoresFirst = !committed && object.kind !== 'RayCluster' && needsTargetsRecord(snapshot);
  if (!committed) {
    const allowed = !held || guards.workloadsWritable(draft);
    if (!allowed || !draft.passes(adapter.beforeResume?.(draft, request) ?? true)) return;
    if (restoresFirst && !draft.passes(restoreServices(draft) === 'restored')) return;
    commit(draft, spec);
  }
  if (restoresFirst || !draft.passes(committed)) return;
  if (draft.made('activate').length > 0) draft.say('done', 'Workload activated');

  const services = restoreServices(draft);
  // Dropping the record also wakes the operator, just when it can first make Pods.
  const operatorReady =
    operatorLeftSuspension(snapshot) ||
    (!readRecord(object).value?.services.length && (isKueues(snapshot) || !adapter.stillDown(object)));
  const { value, problem } = readRecord(object);
  const recordLeft = value !== undefined || (problem !== undefined && request.force);
  const droppedByCommit = !committed && object.kind !== 'RayCluster';
  if (recordLeft && !droppedByCommit && draft.passes(services === 'restored' && operatorReady)) forget(draft);
  if (!committed) return;
  awaitStart(draft);
  if (draft.isOpen || draft.preview) return;
  reportAddresses(draft);
  if (recordLeft && isQueued(snapshot)) {
    const cleanup = kubectlRay(request, 'cleanup', nameOf(object));
    draft.say(
      'note',
      `its record stays while it is queued; once it runs, ${cleanup} checks its Services and drops the record`,
    );
  }
}
