/** Checks made before the first write. Each returns whether to go on. */
import type { RayObject } from '../../model/objects.ts';
import type { Violation } from '../../model/validation.ts';
import { gitOpsRevert } from '../gitops.ts';
import { whyKept } from '../keep-until.ts';
import { isKueues, isQueued, queueLabelOf } from '../kueue.ts';
import { isDeleting, kubectlRay, nameOf, rayOwnerOf, refOf } from '../meta.ts';
import { rejectionsOf } from '../rejections.ts';
import { readRecord } from '../stored.ts';
import { family, gapIn } from '../tree.ts';
import type { Draft } from './draft.ts';

export function notDeleting(draft: Draft): boolean {
  const { object } = draft.snapshot;
  if (!isDeleting(object)) return true;
  const status = kubectlRay(draft.request, 'status', nameOf(object));
  return draft.end(draft.request.named ? 'refused' : 'skipped', `it is being deleted; see ${status}`);
}

/** A job's or service's cluster is its owner's to stop: on its own, the owner would stall or fail. */
export function notAChildCluster(draft: Draft): boolean {
  const { snapshot, request } = draft;
  const owner = snapshot.object.kind === 'RayCluster' && rayOwnerOf(snapshot.object);
  if (!owner) return true;
  const command = kubectlRay(request, request.verb, owner);
  return draft.end(
    'refused',
    `${refOf(owner)} controls it, and would stall or fail without it; run ${command}`,
  );
}

/** Suspending or cleaning a job or service takes its clusters, so their annotations count too. */
export function notKept(draft: Draft): boolean {
  const { snapshot, request, now } = draft;
  const members = snapshot.object.kind === 'RayCronJob' ? [snapshot] : family(snapshot);
  const why = !request.named && members.map(({ object }) => whyKept(object, now)).find(Boolean);
  return !why || draft.end('skipped', why);
}

export function recordReadable(draft: Draft): boolean {
  const { problem } = readRecord(draft.snapshot.object);
  if (!problem || draft.request.force) return true;
  return draft.end('refused', `${problem}, and may hold Services to restore; suspend --force overwrites it`);
}

/** Without its Workloads, a queued object cannot be told from a suspended one. */
export function workloadsReadable(draft: Draft): boolean {
  const { snapshot } = draft;
  const gap = gapIn(snapshot, 'Workload');
  if (!gap?.lasting) return draft.sees('Workload', gap);
  const queue = queueLabelOf(snapshot.object);
  if (queue === undefined) return true;
  return draft.end('refused', `it is in Kueue's queue ${queue}, and ${gap.message}`);
}

export function workloadInPlace(draft: Draft): boolean {
  const { snapshot } = draft;
  if (isKueues(snapshot) || !isQueued(snapshot)) return true;
  draft.waitToBegin(
    refOf(snapshot.object),
    'Kueue has not replaced its Workload yet; if Kueue is gone, remove the queue label',
  );
  return false;
}

export function workloadsWritable(draft: Draft): boolean {
  if (!isKueues(draft.snapshot)) return true;
  const { namespace } = draft.snapshot.object.metadata;
  const allowed = draft.ask({ about: 'workloadAccess', namespace });
  if (allowed !== false) return allowed === true;
  const needed = `you may not patch workloads.kueue.x-k8s.io in namespace ${namespace}`;
  return draft.end(
    'refused',
    `Kueue would undo any change but one to its Workload, and ${needed}; ask for that`,
  );
}

export function notRevertedByGitOps(draft: Draft, fields: readonly string[]): boolean {
  if (draft.request.force || isKueues(draft.snapshot)) return true;
  return fields.every((field) => {
    const revert = gitOpsRevert(draft.snapshot.object, field);
    const remedy = `take it out of Git, list /spec/${field} under ${revert?.rule}, or use --force`;
    return (
      !revert || draft.end('refused', `${revert.tool} sets spec.${field} and would revert it; ${remedy}`)
    );
  });
}

/**
 * Why the operator would ignore or fail this object; undefined until the operator's version is known.
 * That costs a large read, so it is asked for only if the newest rules find a fault.
 */
export function rejections(draft: Draft, object: RayObject): Violation[] | undefined {
  if (rejectionsOf(object).length === 0) return [];
  const version = draft.ask({ about: 'version' });
  return version === undefined ? undefined : rejectionsOf(object, version ?? undefined);
}

/** Never write a spec that the operator rejects: a RayJob fails for good, and its Pods run on. */
export function wouldBeValid(draft: Draft, object: RayObject): boolean {
  const faults = rejections(draft, object);
  if (!faults?.[0]) return faults !== undefined;
  const command = kubectlRay(draft.request, 'validate', nameOf(object));
  return draft.end(
    draft.request.verb === 'cleanup' ? 'skipped' : 'refused',
    `the operator would reject it: ${faults[0].message} [${faults[0].id}]; see ${command}`,
  );
}
