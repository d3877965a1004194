/** Ray Serve's applications, as a RayService's status reports them. */
import type { Pod, RayObject, ServeHealth, ServeStatus } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { labelOf, rayOwnerOf } from './metadata.ts';
import { Label } from './names.ts';
import { isHead, isReady, isRunning } from './pods.ts';

const hasFailed = ({ status }: ServeHealth): boolean => status === 'DEPLOY_FAILED' || status === 'UNHEALTHY';

/** Serve's messages end in a Python traceback, whose last line is the exception. */
const lastLine = (message = ''): string => message.trim().split('\n').at(-1)?.trim() ?? '';

/** Such as `Serve application rank is UNHEALTHY (deployment Model): MemoryError`. */
function describeApplications(
  { applicationStatuses = {} }: ServeStatus,
  matches: (health: ServeHealth) => boolean,
): string[] {
  return Object.entries(applicationStatuses)
    .filter(([, application]) => matches(application))
    .map(([name, { status, message, serveDeploymentStatuses = {} }]) => {
      const [deployment, health] =
        Object.entries(serveDeploymentStatuses).find(([, each]) => matches(each)) ?? [];
      const cause = lastLine(health?.message) || lastLine(message);
      return `Serve application ${name} is ${status}${deployment ? ` (deployment ${deployment})` : ''}${cause && `: ${cause}`}`;
    });
}

export const failedApplications = (status: ServeStatus = {}): string[] =>
  describeApplications(status, hasFailed);

/** Serve says here why a replica is slow to start, as when no node has room for it. */
export const startingApplications = (status: ServeStatus = {}): string[] =>
  describeApplications(status, (each) => each.status !== 'RUNNING' && each.status !== 'HEALTHY');

const SERVE_PROXY_HEALTH = '/-/healthz';

/**
 * KubeRay's readiness probe for a RayService's worker also asks Serve's proxy, which runs only beside a replica.
 * So a worker without one runs, and is never ready. A dead raylet fails the liveness probe instead.
 */
export function isUnreadyByDesign(pod: Pod, cluster: RayObject): boolean {
  if (cluster.kind !== 'RayCluster' || rayOwnerOf(cluster)?.kind !== 'RayService') return false;
  if (isHead(pod) || !isRunning(pod) || isReady(pod)) return false;
  const group = cluster.spec.workerGroupSpecs?.find(
    ({ groupName }) => groupName === labelOf(pod, Label.group),
  );
  const [ray] = group?.template?.spec?.containers ?? [];
  if (ray?.readinessProbe && !JSON.stringify(ray.readinessProbe).includes(SERVE_PROXY_HEALTH)) return false;
  const { containerStatuses = [] } = pod.status ?? {};
  return (
    containerStatuses.length > 0 &&
    containerStatuses.every(({ name, ready, state }) => state?.running && (ready || name === ray?.name))
  );
}

/** The Pods that are as ready as they are meant to be. */
export const podsUp = ({ object, pods }: Snapshot): Pod[] =>
  pods.filter((pod) => isReady(pod) || isUnreadyByDesign(pod, object));
