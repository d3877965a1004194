import type { Kind } from './objects.ts';
import type { ActionVerb, Holdings, Pending } from './report.ts';
import type { RayName } from './snapshot.ts';
import type { RecordedService } from './stored.ts';
import type { KubeRayVersion } from './validation.ts';

export type Write =
  | {
      readonly method: 'patch';
      readonly uid: string;
      readonly resourceVersion: string;
      readonly subresource?: 'status';
      readonly patch: Patch;
    }
  | { readonly method: 'delete'; readonly uid: string; readonly resourceVersion?: string }
  | { readonly method: 'create'; readonly uid?: undefined; readonly object: object };

/** A JSON merge patch: null removes. */
export interface Patch {
  readonly metadata?: {
    readonly labels?: Readonly<Record<string, string | null>>;
    readonly annotations?: Readonly<Record<string, string | null>>;
    readonly finalizers?: readonly string[];
  };
  readonly spec?: object;
  readonly status?: object;
}

export interface Action {
  /** Names the change. A run makes each change at most once, so it cannot fight a controller. */
  readonly key: string;
  readonly verb: ActionVerb;
  readonly kind: Kind;
  readonly namespace: string;
  readonly name: string;
  readonly write: Write;
  readonly why?: string;
  readonly frees?: Holdings;
  /** Of a Service to delete or release. A resume that overtakes this run may drop the record before the write lands. */
  readonly recorded?: RecordedService;
}

/** A write that was made or refused. One that conflicted leaves no attempt, and is planned anew. */
export interface Attempt {
  readonly action: Action;
  readonly outcome: 'done' | 'refused';
  readonly at: number;
  readonly status?: number;
  readonly message?: string;
  /** The UID of the object that it created. */
  readonly createdUid?: string;
  /** The fields of a patch that the API server's answer shows with other values, such as `spec.suspend`. */
  readonly overridden?: readonly string[];
}

/** By the key of their action. */
export type Attempts = ReadonlyMap<string, Attempt>;

/** What the head says of its Ray jobs. */
export type HeadAnswer =
  | { readonly answered: true; readonly active: readonly string[]; readonly lastEnded?: number }
  | { readonly answered: false; readonly why: string };

/** Facts that no watch supplies. A plan asks for one when it needs it. */
export type Question =
  | { readonly about: 'user' }
  | { readonly about: 'version' }
  | { readonly about: 'head'; readonly namespace: string; readonly pod: string; readonly port: number }
  | { readonly about: 'workloadAccess'; readonly namespace: string }
  | { readonly about: 'owner'; readonly owner: RayName };

export interface Answers {
  readonly user: string;
  /** Null if the CRDs do not tell. */
  readonly version: KubeRayVersion | null;
  readonly head: HeadAnswer;
  /** False only if the server says that Workloads may not be patched. */
  readonly workloadAccess: boolean;
  readonly owner: { readonly state: 'gone' | 'exists' } | { readonly state: 'unread'; readonly why: string };
}

/** What a run's plans hand on to the next. */
export interface RunState {
  /** The record annotation before this run wrote one; null if there was none. */
  recordBefore?: string | null;
  /** The run has begun to take the target down, even if only by waiting. */
  teardownBegun?: boolean;
  /** The Services that a resume has seen terminate, and whose successors it therefore expects. */
  terminatingSeen?: readonly string[];
  /** How the run ends once it has taken its record back. */
  withdrawal?: Verdict;
  /** By Service, the external addresses that its release gave up. */
  formerAddresses?: Readonly<Record<string, readonly string[]>>;
}

/** What one run has seen and tried for one target. Losing it costs time, never correctness. */
export interface Memory {
  readonly attempts: Attempts;
  readonly answers: Partial<Answers>;
  /** What the last plan marked: since when something has held, or a count. */
  readonly marks: ReadonlyMap<string, number>;
  readonly state: Readonly<RunState>;
  /** The target no longer matches the selector that chose it. */
  readonly deselected?: boolean;
  /** When the run stops waiting. */
  readonly deadline: number;
  /** When the operator last wrote to any target of this run. */
  readonly operatorSeenAt: number;
}

export interface Note {
  readonly level: 'done' | 'note' | 'warning';
  readonly text: string;
  /** A note is said once per key; the key defaults to the text. */
  readonly key?: string;
}

export interface Verdict {
  readonly result: 'done' | 'skipped' | 'refused' | 'failed';
  readonly message?: string;
}

export interface Plan {
  readonly actions: readonly Action[];
  readonly questions: readonly Question[];
  readonly pending: readonly Pending[];
  readonly notes: readonly Note[];
  /** What has failed so far, though other steps go on. */
  readonly failures: readonly string[];
  readonly marks: ReadonlyMap<string, number>;
  readonly state: RunState;
  /** To be done if the run ends without a verdict. */
  readonly parting: readonly Action[];
  /** The request is not in place yet, so even a run that does not wait must stay. */
  readonly unrequested: boolean;
  readonly lookAgainAt?: number;
  readonly verdict?: Verdict;
}
