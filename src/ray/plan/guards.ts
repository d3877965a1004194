/** Checks made before the first write. Each returns whether to go on. */
import type { RayObject } from '../../model/objects.ts';
import type { Violation } from '../../model/validation.ts';
import { gitOpsRevert } from '../gitops.ts';
import { isBetweenWorkloads, isKueues, queueLabelOf } from '../kueue.ts';
import { annotationOf, isDeleting, kubectlRay, nameOf, rayOwnerOf, refOf } from '../meta.ts';
import { Annotation } from '../names.ts';
import { rejectionsOf } from '../rejections.ts';
import { readRecord } from '../stored.ts';
import { gapIn } from '../tree.ts';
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

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/;

export function notKept(draft: Draft): boolean {
  const until = annotationOf(draft.snapshot.object, Annotation.keepUntil)?.trim();
  if (draft.request.named || until === undefined) return true;
  const time = RFC_3339.test(until.toUpperCase()) ? Date.parse(until) : NaN;
  if (Number.isNaN(time)) {
    return draft.end(
      'skipped',
      `${Annotation.keepUntil} is "${until}", not a time such as 2030-01-31T18:00:00Z`,
    );
  }
  return time <= draft.now || draft.end('skipped', `kept until ${until} by ${Annotation.keepUntil}`);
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
  if (draft.request.force || !isBetweenWorkloads(draft.snapshot)) return true;
  draft.wait(
    refOf(draft.snapshot.object),
    'Kueue has not replaced its Workload yet; if Kueue is gone, use --force',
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

export function notRevertedByGitOps(draft: Draft): boolean {
  const revert = !draft.request.force && !isKueues(draft.snapshot) && gitOpsRevert(draft.snapshot.object);
  if (!revert) return true;
  return draft.end(
    'refused',
    `${revert.tool} sets spec.suspend and would revert it; ${revert.remedy}, or use --force`,
  );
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
    'refused',
    `the operator would reject it: ${faults[0].message} [${faults[0].id}]; see ${command}`,
  );
}
