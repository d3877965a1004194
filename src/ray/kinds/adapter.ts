import type { ClusterSpec, RayObject } from '../../model/objects.ts';
import type { Phase } from '../../model/report.ts';
import type { ResumeRequest, SuspendRequest } from '../../model/request.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { SuspensionRecord } from '../../model/stored.ts';
import type { Draft } from '../plan/draft.ts';

export interface Standing {
  readonly phase: Phase;
  readonly message: string;
}

/** What one kind adds to the shared algorithm. Steps return whether they are settled. */
export interface Adapter<T extends RayObject = RayObject> {
  /** The cluster that the spec describes, if it describes one. */
  clusterSpec(object: T): ClusterSpec | undefined;
  /** The phase of an object that is neither suspended, queued nor being deleted. */
  running(snapshot: Snapshot<T>): Standing;

  /** The kind's own guards. */
  maySuspend(draft: Draft<Snapshot<T>>, request: SuspendRequest): boolean;
  /** What the commit writes beside `spec.suspend`, and what it keeps in the record to undo that. */
  alsoCommits?(object: T): { readonly spec: object; readonly record: Partial<SuspensionRecord> } | undefined;
  /** Everything after the commit. */
  takeDown(draft: Draft<Snapshot<T>>): void;

  /** Guards, and whatever must be written before the resume is. */
  beforeResume?(draft: Draft<Snapshot<T>>, request: ResumeRequest): boolean;
  /** The spec fields that `alsoCommits` changed, as they were. */
  undoes?(draft: Draft<Snapshot<T>>): object | undefined;
  /** Whether the stored status says that the operator has yet to leave a suspension. */
  stillDown(object: T): boolean;
}
