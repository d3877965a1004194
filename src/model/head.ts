/** How to reach a Ray head, and what it says. No entrypoint or runtime environment is kept: they hold secrets. */

/** The kinds of work that a policy or `--ignore` can disregard. */
export const IGNORABLE_WORK = ['drivers', 'serve', 'actors', 'placement-groups'] as const;
/** Only `suspend` can overrule a GitOps tool, which would undo each pass of a policy. */
export const IGNORABLE = [...IGNORABLE_WORK, 'gitops'] as const;
export type Ignorable = (typeof IGNORABLE)[number];

/** A running head Pod's dashboard. */
export interface Dashboard {
  readonly namespace: string;
  readonly pod: string;
  readonly port: number;
  /** The Pod's own `RAY_AUTH_MODE` is `token`. A head may want a token without it. */
  readonly wantsToken: boolean;
  /** The Pod's own `RAY_AUTH_TOKEN`, or why it has none to read. */
  readonly token:
    | { readonly secret: string; readonly key: string }
    | { readonly value: string }
    | { readonly missing: string };
}

/** Amounts by Ray's names for resources, such as `GPU`. */
export type RayResources = Readonly<Record<string, number>>;

/** When something happened, and what, such as `job tune-2 ended`. */
export interface Moment {
  readonly at: number;
  readonly what: string;
}

/** What one endpoint said. The rows that arrived are true even if there is a problem. */
export interface Reading<Row> {
  readonly rows: readonly Row[];
  /** The latest end among the rows that were left out because they have ended. */
  readonly lastEnd?: Moment;
  /** Why the rows may not be all, and the way out. */
  readonly problem?: string;
}

export interface HeadJob {
  /** A driver, such as a notebook, has none. */
  readonly submissionId?: string;
  /** The id that its tasks and actors carry. A submission has none until its script connects to Ray. */
  readonly jobId?: string;
  readonly status: string;
  readonly startedAt?: number;
  readonly endedAt?: number;
  /** The Ray node that holds its log. */
  readonly nodeId?: string;
}

export interface HeadActor {
  readonly id: string;
  readonly name: string;
  readonly className: string;
  readonly namespace: string;
  readonly jobId?: string;
  readonly isDetached: boolean;
  readonly awaitsNode: boolean;
  /** It has been given a node, and so holds its resources. */
  readonly isPlaced: boolean;
  readonly resources: RayResources;
}

export interface ActorStart extends Pick<HeadActor, 'id' | 'name' | 'className'> {
  readonly at: number;
}

export interface HeadPlacementGroup {
  readonly name: string;
  readonly jobId?: string;
  readonly isDetached: boolean;
  readonly awaitsNodes: boolean;
  readonly bundles: readonly RayResources[];
  readonly startedAt?: number;
}

export interface HeadApplication {
  readonly name: string;
  readonly status: string;
  readonly startedAt?: number;
}

export interface HeadTask {
  readonly name: string;
  readonly resources: RayResources;
}

export interface HeadNode {
  readonly id: string;
  readonly resources: RayResources;
}

/** Only what has not ended is in the rows. The optional parts are asked for only when they are needed. */
export interface HeadAnswer {
  /** When its oldest part was received, on the API server's clock. */
  readonly asOf?: number;
  readonly jobs: Reading<HeadJob>;
  readonly actors: Reading<HeadActor>;
  readonly placementGroups: Reading<HeadPlacementGroup>;
  readonly applications?: Reading<HeadApplication>;
  /** One row: how many drivers are connected, those that the list of jobs leaves out included. */
  readonly driverCount?: Reading<number>;
  readonly actorStarts?: Reading<ActorStart>;
  /** By the id of a driver that `--ignore` might cover. */
  readonly driverTasks?: ReadonlyMap<string, Reading<HeadTask>>;
  /** The tasks that wait for a node. */
  readonly pendingTasks?: Reading<HeadTask>;
  readonly nodes?: Reading<HeadNode>;
  /** The tasks that hold resources of their own. */
  readonly runningTasks?: Reading<HeadTask>;
}

export type SavedLogs =
  | { readonly problem: string }
  | {
      readonly problem?: undefined;
      readonly folder: string;
      readonly count: number;
      /** The jobs whose logs Ray no longer has. */
      readonly missing: readonly string[];
    };

/** By the head Pod, as `NAMESPACE/NAME`. */
export type HeadAnswers = ReadonlyMap<string, HeadAnswer>;
