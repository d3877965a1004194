/** Ray Serve's applications, as a RayService's status reports them. */
import type { ServeHealth, ServeStatus } from '../../model/objects.ts';

const hasFailed = ({ status }: ServeHealth): boolean => status === 'DEPLOY_FAILED' || status === 'UNHEALTHY';

/** Serve's messages end in a Python traceback, whose last line is the exception. */
const lastLine = (message = ''): string => message.trim().split('\n').at(-1)?.trim() ?? '';

/** Such as `Serve application rank is UNHEALTHY (deployment Model): MemoryError`. */
export function failedApplications({ applicationStatuses = {} }: ServeStatus = {}): string[] {
  return Object.entries(applicationStatuses)
    .filter(([, application]) => hasFailed(application))
    .map(([name, { status, message, serveDeploymentStatuses = {} }]) => {
      const [deployment, health] =
        Object.entries(serveDeploymentStatuses).find(([, each]) => hasFailed(each)) ?? [];
      const cause = lastLine(health?.message) || lastLine(message);
      return `Serve application ${name} is ${status}${deployment ? ` (deployment ${deployment})` : ''}${cause && `: ${cause}`}`;
    });
}
