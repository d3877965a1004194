/** The actors that Ray and its libraries keep for themselves. They outlive the work that they served. */
import type { HeadActor } from '../../model/head.ts';

const JOB_SUPERVISOR = '_ray_internal_job_actor_';

/** The namespaces in which Ray Data, Train and LLM leave a detached actor. */
const LIBRARY_NAMESPACES = new Set([
  '_dataset_stats_actor',
  '_dataset_stats_summary_actor',
  'ActorLocationTracker',
  'AutoscalingCoordinator',
  'AutoscalingRequester',
  'DataUsageCollectionActor',
  '_train_state_actor',
  'llm_batch_telemetry',
  'llm_serve_telemetry',
]);

export const isServeController = ({ name }: HeadActor): boolean => name === 'SERVE_CONTROLLER_ACTOR';

/** The submission that the actor runs, if it is a job's supervisor. */
export const supervisedJob = ({ name }: HeadActor): string | undefined =>
  name.startsWith(JOB_SUPERVISOR) ? name.slice(JOB_SUPERVISOR.length) : undefined;

export function isRaysOwn(actor: HeadActor): boolean {
  const { name, namespace } = actor;
  return (
    [name, namespace].some((each) => each.startsWith('_ray_internal_')) ||
    isServeController(actor) ||
    // An older Ray puts the controller's name before a proxy's.
    /^(SERVE_CONTROLLER_ACTOR:)?SERVE_PROXY_ACTOR/.test(name) ||
    LIBRARY_NAMESPACES.has(namespace)
  );
}

/** Serve names the actors and placement groups that it makes for an application like this. */
export const isNamedByServe = ({ name }: { readonly name: string }): boolean =>
  /^SERVE_(REPLICA|GANG|DEPLOYMENT_ACTOR)::/.test(name);
