/** Asking a cluster's head for its Ray jobs. */
import type { Pod } from '../../model/objects.ts';
import type { HeadAnswer, Question } from '../../model/plan.ts';
import { abbreviateList, plural } from '../../util/format.ts';
import { isHead, isRunning } from './pods.ts';

const DASHBOARD_PORT = 8265;

export const runningHead = (pods: readonly Pod[]): Pod | undefined =>
  pods.find((pod) => isHead(pod) && isRunning(pod));

export function headQuestion({ metadata, spec }: Pod): Extract<Question, { about: 'head' }> {
  const ports = spec.containers?.flatMap((container) => container.ports ?? []);
  const port = ports?.find(({ name }) => name === 'dashboard')?.containerPort ?? DASHBOARD_PORT;
  return { about: 'head', namespace: metadata.namespace, pod: metadata.name, port };
}

/** Such as `1 running or pending Ray job (fit-7)`; undefined if the head names none. */
export function describeActiveJobs(answer: HeadAnswer | undefined): string | undefined {
  if (!answer?.answered || answer.active.length === 0) return undefined;
  return `${plural(answer.active.length, 'running or pending Ray job')} (${abbreviateList(answer.active)})`;
}
