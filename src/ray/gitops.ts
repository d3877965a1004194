/** Recognising a GitOps tool that has `spec.suspend` in Git. */
import type { RayObject } from '../model/objects.ts';
import { annotationOf, labelOf, managersOf } from './meta.ts';

export interface Revert {
  readonly tool: string;
  readonly remedy: string;
}

const FLUX: Revert = {
  tool: 'Flux',
  remedy: "take the field out of Git or list /spec/suspend under the Kustomization's spec.ignore",
};
const FLUX_HELM: Revert = {
  tool: 'A Flux HelmRelease',
  remedy: 'take the field out of the chart or list /spec/suspend under driftDetection.ignore',
};
const ARGO: Revert = {
  tool: 'Argo CD',
  remedy: 'list /spec/suspend under ignoreDifferences with RespectIgnoreDifferences=true',
};

function lastAppliedSetsSuspend(object: RayObject): boolean {
  try {
    const applied = annotationOf(object, 'kubectl.kubernetes.io/last-applied-configuration') ?? '{}';
    return (JSON.parse(applied) as Partial<RayObject>).spec?.suspend !== undefined;
  } catch {
    return false;
  }
}

/** A tracking id that names another object was copied from it. */
function isTrackedByArgo(object: RayObject): boolean {
  const { namespace, name } = object.metadata;
  const id = annotationOf(object, 'argocd.argoproj.io/tracking-id');
  return id?.endsWith(`:ray.io/${object.kind}:${namespace}/${name}`) ?? false;
}

export function gitOpsRevert(object: RayObject): Revert | undefined {
  const managers = new Set(managersOf(object, 'f:spec', 'f:suspend').map(({ manager }) => manager));
  const pausedFor = (key: string) => (annotationOf(object, key) ?? labelOf(object, key)) === 'disabled';
  if (managers.has('kustomize-controller') && !pausedFor('kustomize.toolkit.fluxcd.io/reconcile'))
    return FLUX;
  if (managers.has('helm-controller')) return FLUX_HELM;
  if (managers.has('argocd-controller') || (isTrackedByArgo(object) && lastAppliedSetsSuspend(object)))
    return ARGO;
  return undefined;
}
