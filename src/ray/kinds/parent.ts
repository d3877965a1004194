/** What RayJobs and RayServices share: both run in child clusters, which the operator deletes. */
import type { Snapshot } from '../../model/snapshot.ts';
import { isDeleting, refOf } from '../meta.ts';
import type { Draft } from '../plan/draft.ts';
import { clustersOf } from '../tree.ts';
import type { Standing } from './adapter.ts';
import { cluster } from './cluster.ts';

/** The standing of the named child cluster, or of the only one. */
export function childStanding(snapshot: Snapshot, name: string | undefined): Standing | undefined {
  const clusters = clustersOf(snapshot).filter(({ object }) => !isDeleting(object));
  const child = clusters.find(({ object }) => object.metadata.name === name) ?? clusters[0];
  return child && cluster.running(child);
}

export function childrenGone(draft: Draft): boolean {
  const { children, jobs } = draft.snapshot;
  const objects = [...children.map(({ object }) => object), ...jobs.map(({ job }) => job)];
  for (const object of objects) {
    const why = isDeleting(object)
      ? `being deleted, held by finalizer ${object.metadata.finalizers?.join(', ')}`
      : 'the operator has not deleted it';
    draft.wait(refOf(object), why);
  }
  return objects.length === 0;
}
