/** Recognising a GitOps tool that has a field of the spec in Git. */
import type { RayObject } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { isKueueManaged } from './kueue.ts';
import { managersOf } from './managed-fields.ts';
import { annotationOf, labelOf } from './metadata.ts';

export interface Revert {
  readonly tool: string;
  /** Where to list the field so that the tool leaves it alone. */
  readonly rule: string;
}

const FLUX: Revert = {
  tool: 'Flux',
  rule: "the Kustomization's spec.ignore",
};
const FLUX_HELM: Revert = {
  tool: 'A Flux HelmRelease',
  rule: 'driftDetection.ignore',
};
const ARGO: Revert = {
  tool: 'Argo CD',
  rule: 'ignoreDifferences, with RespectIgnoreDifferences=true',
};

export function lastAppliedValue(object: RayObject, field: string): unknown {
  try {
    const applied = annotationOf(object, 'kubectl.kubernetes.io/last-applied-configuration') ?? '{}';
    return (JSON.parse(applied) as { spec?: Record<string, unknown> }).spec?.[field];
  } catch {
    return undefined;
  }
}

const lastAppliedSets = (object: RayObject, field: string): boolean =>
  lastAppliedValue(object, field) !== undefined;

/** Whether a manifest that was applied, client-side or server-side, sets the field, and so will again. */
export const appliedManifestSets = (object: RayObject, field: string): boolean =>
  lastAppliedSets(object, field) ||
  managersOf(object, 'f:spec', `f:${field}`).some(({ operation }) => operation === 'Apply');

/** A tracking id counts only if it names this object; any other was copied from a parent. */
function isTrackedByArgo(object: RayObject): boolean {
  const { namespace, name } = object.metadata;
  const id = annotationOf(object, 'argocd.argoproj.io/tracking-id');
  return id?.endsWith(`:ray.io/${object.kind}:${namespace}/${name}`) ?? false;
}

export function gitOpsRevert(object: RayObject, field: string): Revert | undefined {
  const managers = new Set(managersOf(object, 'f:spec', `f:${field}`).map(({ manager }) => manager));
  const pausedFor = (key: string) => (annotationOf(object, key) ?? labelOf(object, key)) === 'disabled';
  if (managers.has('kustomize-controller') && !pausedFor('kustomize.toolkit.fluxcd.io/reconcile'))
    return FLUX;
  if (managers.has('helm-controller')) return FLUX_HELM;
  if (managers.has('argocd-controller') || (isTrackedByArgo(object) && lastAppliedSets(object, field)))
    return ARGO;
  return undefined;
}

/** Under Kueue the Workload is written, and not the object. */
export const revertOf = (snapshot: Snapshot, field: string): Revert | undefined =>
  isKueueManaged(snapshot) ? undefined : gitOpsRevert(snapshot.object, field);
