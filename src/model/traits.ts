import type { RayKind, RayObject } from './objects.ts';

/**
 * The plain facts of a Ray kind. Its adapter in `ray/kinds` supplies them, and each snapshot carries them, so
 * that the code below the adapters never has to test for a kind.
 */
export interface KindTraits<T extends RayObject = RayObject> {
  /** The kind of the Ray objects that it controls. */
  readonly childKind?: RayKind;
  /** It only creates jobs. Suspending it stops new ones, and leaves all that exists alone. */
  readonly isSchedule?: boolean;
  /** It runs in child clusters, which a suspension deletes and a resume replaces with new ones. */
  readonly runsInChildClusters?: boolean;
  /** The operator recreates its deleted Services under their names, and a resume restores them from the record. */
  readonly recreatesServices?: boolean;
  /** The operator deletes its Services on suspension, whatever `--services` says. */
  readonly losesServices?: boolean;
  /** If another Ray object controls it, only that owner may stop it. */
  readonly isStoppedByOwner?: boolean;
  /** RayJobs can run on it through a `clusterSelector`. */
  readonly isSelectableByJobs?: boolean;
  /** Whether deactivating its Workload does not stop it, so that the plugin sets `spec.suspend` too. */
  ignoresDeactivation?(object: T): boolean;

  /** Whether Kueue would manage it, given a queue. */
  canBeQueued(object: T): boolean;
  /** Whether it never runs again: it has finished, or it failed validation. */
  isTerminal?(object: T): boolean;
  /** Whether it is `Complete` or `Failed`. */
  hasFinished?(object: T): boolean;
  /** Whether the stored status says that a suspension is complete. */
  statusIsSuspended(object: T): boolean;
  /** Whether the stored status says that the operator has yet to leave a suspension, complete or not. */
  statusShowsSuspension(object: T): boolean;
}
