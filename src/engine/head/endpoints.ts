/** What can be asked of a head, a method for each endpoint. */
import type { GenericSchema } from 'valibot';
import type {
  ActorStart,
  HeadActor,
  HeadApplication,
  HeadJob,
  HeadNode,
  HeadPlacementGroup,
  HeadTask,
  Reading,
} from '../../model/head.ts';
import type { HeadClient } from './client.ts';
import { type Endpoint, readEndpoint, requireList, type Selected, stateApi } from './reading.ts';
import {
  activityRow,
  actorRow,
  actorTimesRow,
  applicationRow,
  jobRow,
  nodeRow,
  placementGroupRow,
  taskRow,
} from './schemas.ts';

/** The first request makes the head import Serve. */
const SERVE_TIMEOUT_MS = 30_000;
const MAX_SUBMISSIONS = 100_000;

const ENDED_JOB = ['STOPPED', 'SUCCEEDED', 'FAILED'];
const ENDED_TASK = ['FINISHED', 'FAILED'];
/** In the order in which an actor passes through them, so that one that moves on is found in a later list. */
const LIVING_ACTOR = ['DEPENDENCIES_UNREADY', 'PENDING_CREATION', 'RESTARTING', 'ALIVE'];

const ended = (at: number | undefined, what: string) => ({ end: at ? { at, what } : undefined });

export class Endpoints {
  constructor(
    private readonly head: HeadClient,
    private readonly signal: AbortSignal,
  ) {}

  unfinishedJobs(): Promise<Reading<HeadJob>> {
    return this.jobs((job) => {
      const { submissionId, jobId, status, startedAt, endedAt } = job;
      if (!ENDED_JOB.includes(status)) return { keep: job };
      return ended(
        endedAt ?? startedAt,
        submissionId ? `job ${submissionId} ended` : `driver ${jobId} disconnected`,
      );
    });
  }

  submissions(): Promise<Reading<HeadJob>> {
    return this.jobs((job) => (job.submissionId === undefined ? undefined : { keep: job }), MAX_SUBMISSIONS);
  }

  /** Ray applies `!=` only to its first 10,000 actors, dead ones included, but `=` to all. */
  async livingActors(): Promise<Reading<HeadActor>> {
    const all = await this.actors('!=', 'DEAD');
    if (!all.isCut) return all;
    const readings: Reading<HeadActor>[] = [];
    for (const state of LIVING_ACTOR) readings.push(await this.actors('=', state));
    const byId = new Map([all, ...readings].flatMap(({ rows }) => rows.map((row) => [row.id, row])));
    return { rows: [...byId.values()], problem: readings.find(({ problem }) => problem)?.problem };
  }

  /** The only list with actors' times. Without `nocache`, Ray answers with what it found the last time. */
  actorStarts(): Promise<Reading<ActorStart>> {
    return this.read({
      path: '/logical/actors?nocache=1',
      rowsAt: ['data', 'actors'],
      schema: actorTimesRow,
      select: ({ state, name, className, startTime, endTime }, id) =>
        state === 'DEAD'
          ? ended(endTime ?? startTime, `actor ${name || className} ended`)
          : { keep: { id, name, className, at: startTime ?? 0 } },
    });
  }

  placementGroups(): Promise<Reading<HeadPlacementGroup>> {
    return this.read({
      ...stateApi('placement_groups', ['state', '!=', 'REMOVED']),
      schema: placementGroupRow,
      select: (row) =>
        row.state === 'REMOVED'
          ? undefined
          : {
              keep: {
                name: row.name || row.placement_group_id,
                jobId: row.creator_job_id,
                isDetached: row.is_detached,
                awaitsNodes: row.state === 'PENDING',
                bundles: row.bundles.map((bundle) => bundle.unit_resources),
                startedAt: row.stats?.creation_request_received_ns,
              },
            },
    });
  }

  applications(): Promise<Reading<HeadApplication>> {
    return this.read({
      path: '/api/serve/applications/',
      rowsAt: ['applications'],
      schema: applicationRow,
      select: ({ status, last_deployed_time_s: startedAt }, name) => ({ keep: { name, status, startedAt } }),
      timeoutMs: SERVE_TIMEOUT_MS,
    });
  }

  /** It also remembers the drivers of submissions that were deleted. */
  async driverCount(): Promise<Reading<number>> {
    const { rows, problem } = await this.read({
      path: '/api/component_activities',
      rowsAt: [],
      schema: activityRow,
      select: (row, component) => (component === 'driver' ? { keep: row } : undefined),
    });
    const [row] = rows;
    if (!row || row.is_active === 'ERROR')
      return { rows: [], problem: problem ?? 'the head could not count its drivers; try again' };
    const count = row.is_active === 'ACTIVE' ? Number(/\d+/.exec(row.reason)?.[0] ?? 1) : 0;
    return { rows: [count], lastEnd: ended(row.last_activity_at, 'a driver disconnected').end, problem };
  }

  tasksOf(driver: string): Promise<Reading<HeadTask>> {
    return this.read({
      ...stateApi('tasks', ['job_id', '=', driver]),
      schema: taskRow,
      select: ({ state, type, name, required_resources: resources, end_time_ms: endedAt }) => {
        if (type === 'DRIVER_TASK') return undefined;
        return ENDED_TASK.includes(state)
          ? ended(endedAt, `task ${name} of driver ${driver} ended`)
          : { keep: { name, resources } };
      },
    });
  }

  /** The tasks of actors are left out: it is the actor that waits for resources, or holds them. */
  plainTasks(state: 'PENDING_NODE_ASSIGNMENT' | 'RUNNING'): Promise<Reading<HeadTask>> {
    return this.read({
      ...stateApi('tasks', ['state', '=', state]),
      schema: taskRow,
      select: ({ type, name, required_resources: resources }) =>
        type === 'NORMAL_TASK' ? { keep: { name, resources } } : undefined,
    });
  }

  livingNodes(): Promise<Reading<HeadNode>> {
    return this.read({
      ...stateApi('nodes', ['state', '=', 'ALIVE']),
      schema: nodeRow,
      select: ({ node_id: id, resources_total: resources }) => ({ keep: { id, resources } }),
    });
  }

  private jobs(select: (job: HeadJob) => Selected<HeadJob>, maxRows?: number): Promise<Reading<HeadJob>> {
    return this.read({
      path: '/api/jobs/',
      rowsAt: [],
      schema: jobRow,
      select: (row) =>
        select({
          submissionId: row.submission_id,
          jobId: row.job_id,
          status: row.status,
          startedAt: row.start_time,
          endedAt: row.end_time,
          nodeId: row.driver_node_id,
        }),
      whyCut: requireList,
      maxRows,
    });
  }

  private actors(predicate: '=' | '!=', state: string) {
    return this.read({
      ...stateApi('actors', ['state', predicate, state]),
      schema: actorRow,
      select: (row): Selected<HeadActor> =>
        row.state === 'DEAD'
          ? undefined
          : {
              keep: {
                id: row.actor_id,
                name: row.name,
                className: row.class_name,
                namespace: row.ray_namespace,
                jobId: row.job_id,
                isDetached: row.is_detached,
                awaitsNode: row.state === 'PENDING_CREATION' && row.node_id === undefined,
                isPlaced:
                  row.state === 'ALIVE' || (row.state === 'PENDING_CREATION' && row.node_id !== undefined),
                resources: row.required_resources,
              },
            },
    });
  }

  private read<Schema extends GenericSchema, Row>(endpoint: Endpoint<Schema, Row>) {
    return readEndpoint(this.head, endpoint, this.signal);
  }
}
