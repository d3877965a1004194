import type { FindingContext } from '../../model/findings.ts';
import type { ClusterSpec, Event, Kind, RayObject } from '../../model/objects.ts';
import type { StepResult } from '../../model/plan.ts';
import type { ConditionReport } from '../../model/report.ts';
import type { CleanupRequest, Request, ResumeRequest, SuspendRequest } from '../../model/request.ts';
import type { PhaseStatus, RawFinding } from '../../model/results.ts';
import type { Dependency, Snapshot } from '../../model/snapshot.ts';
import type { SuspensionRecord } from '../../model/stored.ts';
import type { Text } from '../../model/text.ts';
import type { KindTraits } from '../../model/traits.ts';
import type { PlanBuilder } from '../steps/plan-builder.ts';

/** How to find an object's dependents of one kind: by the label that holds the object's name. */
export interface DependentLookup {
  readonly kind: Kind;
  readonly label: string;
  /** Find those that have lost the label instead, through KubeRay's other labels. */
  readonly unlabelled?: boolean;
}

/** All that the plugin knows of one Ray kind. The verbs, `status` and the cache are the same for every kind. */
export interface KindAdapter<T extends RayObject = RayObject> extends KindTraits<T> {
  /** The KubeRay release that added the kind, if some supported releases lack it. */
  readonly addedIn?: string;

  // Reading
  readonly dependents: readonly DependentLookup[];
  readonly dependentsWhileDeleting?: readonly DependentLookup[];
  /** The child cluster that the status names. */
  clusterName?(object: T): string | undefined;
  /** The Services that it has when it runs, though a suspension may have deleted them. */
  serviceNames?(object: T): string[];

  /** What the operator looks up by name for it, at this point in its life. */
  dependencies?(object: T): Dependency[];
  /** The operator can fail at something while the object looks settled, and says so only in an Event. */
  readonly failsInEventsOnly?: boolean;

  // status
  /** The cluster that the spec describes, if any. `validate/views.ts` has the same for unchecked manifests. */
  clusterSpec?(object: T): ClusterSpec | undefined;
  /** The phase of an object that is neither suspended, queued nor being deleted. */
  activePhase(snapshot: Snapshot<T>): PhaseStatus;
  /** What goes on running while it is suspended. */
  whileSuspended?(snapshot: Snapshot<T>): string;
  conditions?(snapshot: Snapshot<T>, phase: PhaseStatus): ConditionReport[];
  /** A failure that the operator has written into the status. */
  reportedFailure?(object: T): RawFinding[];
  /** The fix for a suspended child, if resuming that child is not it. */
  adviceOnSuspendedChild?(snapshot: Snapshot<T>): Text | undefined;
  /** Whether the object shows that a warning about it no longer holds. */
  hasOutlived?(snapshot: Snapshot<T>, warning: Event): boolean;
  /** Findings about the stored status. It is called only when the Pods are known. */
  statusFindings?(snapshot: Snapshot<T>, context: FindingContext): RawFinding[];
  /** Findings about what it holds for nothing. */
  wasteFindings?(snapshot: Snapshot<T>, context: FindingContext): RawFinding[];

  // suspend
  /** What to tell someone who suspends an object that has finished. */
  adviceWhenFinished?(snapshot: Snapshot<T>): Text;
  /**
   * The kind's own guards, checked before the commit. With `request.idle` they must stop whatever is not known
   * to be idle: nothing else does.
   */
  maySuspend?(plan: PlanBuilder<Snapshot<T>>, request: SuspendRequest): StepResult;
  /** What the commit writes beside `spec.suspend`, and what it keeps in the record to undo that. */
  extraCommit?(object: T): { readonly spec: object; readonly record: Partial<SuspensionRecord> } | undefined;
  /** For a kind that `ignoresDeactivation`: plans the write that stops it. False until Kueue has acted on the hold. */
  stopAfterHold?(plan: PlanBuilder<Snapshot<T>>): boolean;
  /** The steps after the commit, which `cleanup` also runs. They must wait until the Pods are seen to be gone. */
  takeDown(plan: PlanBuilder<Snapshot<T>>, request: Request): StepResult;

  // resume
  mayResume?(plan: PlanBuilder<Snapshot<T>>, request: ResumeRequest): StepResult;
  /** Whether it stays suspended until `spec.suspend: false` is written, though the field is absent. */
  needsExplicitResume?(object: T): boolean;
  /** What must be settled or written before the resume is committed. */
  beforeResume?(plan: PlanBuilder<Snapshot<T>>, request: ResumeRequest): StepResult;
  /** The spec fields that `extraCommit` changed, as they were. */
  revertExtraCommit?(plan: PlanBuilder<Snapshot<T>>): object | undefined;
  /** Undoes `stopAfterHold`, once Kueue has admitted the object again. */
  startAfterAdmission?(plan: PlanBuilder<Snapshot<T>>): void;
  /** Says when an object that is not ready can be used, and returns whether the request waits for no more. */
  isUsableEnough?(plan: PlanBuilder<Snapshot<T>>): boolean;
  /** What a resume still waits for once the object runs. */
  afterStart?(plan: PlanBuilder<Snapshot<T>>): StepResult;
  /** Called for each plan while the resumed object is not ready. */
  whileStarting?(plan: PlanBuilder<Snapshot<T>>): void;

  // cleanup --finished
  cleanUpFinished?(plan: PlanBuilder<Snapshot<T>>, request: CleanupRequest): StepResult;
}
