/** What RayJobs and RayServices share: both run in child clusters, which the operator deletes. */
import type { StepResult } from '../../model/plan.ts';
import type { PhaseStatus } from '../../model/results.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { heldByFinalizers, isDeleting, refOf } from '../state/metadata.ts';
import { Label } from '../state/names.ts';
import { childObjects, clustersOf } from '../state/tree.ts';
import type { PlanBuilder } from '../steps/plan-builder.ts';
import { doneIf } from '../steps/step.ts';
import type { DependentLookup } from './adapter.ts';
import { rayCluster } from './cluster/index.ts';

export const PARENT_DEPENDENTS: readonly DependentLookup[] = [
  { kind: 'RayCluster', label: Label.originName },
  { kind: 'Service', label: Label.originName },
];

/** The phase of the named child cluster, or of the only one. */
export function childPhase(snapshot: Snapshot, name: string | undefined): PhaseStatus | undefined {
  const clusters = clustersOf(snapshot).filter(({ object }) => !isDeleting(object));
  const child = clusters.find(({ object }) => object.metadata.name === name) ?? clusters[0];
  return child && rayCluster.activePhase(child);
}

export function awaitChildrenGone(plan: PlanBuilder): StepResult {
  const children = childObjects(plan.snapshot);
  for (const child of children) {
    const why = isDeleting(child)
      ? `being deleted, ${heldByFinalizers(child.metadata.finalizers)}`
      : 'the operator has not deleted it';
    plan.waitFor(refOf(child), why);
  }
  return doneIf(children.length === 0);
}
