/** Guards against stopping a cluster that is in use. */
import type { Pod, RayJob } from '../../model/objects.ts';
import type { StepResult, Verdict } from '../../model/plan.ts';
import type { SuspendRequest } from '../../model/request.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { abbreviateList, humanDuration } from '../../util/format.ts';
import { describeActiveJobs, headQuestion, runningHead } from '../state/head.ts';
import { jobFailedValidation, jobHasFinished, whyRayJobMayRun } from '../state/jobs.ts';
import { createdAt, foreignController, refOf } from '../state/metadata.ts';
import { isRunning } from '../state/pods.ts';
import { clustersOf, readErrorOf } from '../state/tree.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { type Guard, refuse, requireReadable, skip } from './step.ts';

/** A job that failed validation after it had started may still be running in the cluster. */
const neverStarted = (job: RayJob): boolean => jobFailedValidation(job) && !job.status?.jobStatus;

/** The unfinished RayJobs that run on the object's clusters through a `clusterSelector`. */
export const unfinishedSelectingJobs = (snapshot: Snapshot): string[] =>
  clustersOf(snapshot)
    .flatMap(({ selectingJobs }) => selectingJobs.filter((job) => !jobHasFinished(job) && !neverStarted(job)))
    .map(refOf);

/** The finished ones whose Ray jobs may run on. Only a head's answer can rule that out. */
export const doubtfulSelectingJobs = (snapshot: Snapshot): string[] =>
  clustersOf(snapshot)
    .flatMap(({ selectingJobs, pods }) => (pods.some(isRunning) ? selectingJobs : []))
    .filter((job) => jobHasFinished(job) && whyRayJobMayRun(job))
    .map(refOf);

/** `--force` turns these guards off, but does not override `--if-idle`. */
export const checksActivity = ({ force, ifIdle }: SuspendRequest): boolean => !force || ifIdle === true;

const busy = (request: SuspendRequest, work: string): Verdict =>
  request.ifIdle ? skip(`busy: ${work}`) : refuse(`${work}, which would be lost; wait, or use --force`);

/** For when no head has said what runs. */
const noDoubtfulJobs: Guard<SuspendRequest> = ({ snapshot }, request) => {
  const jobs = doubtfulSelectingJobs(snapshot);
  return jobs.length > 0 ? busy(request, `it may still run the work of ${abbreviateList(jobs)}`) : 'done';
};

function activityUnknown(plan: PlanBuilder, request: SuspendRequest, why: string): StepResult {
  const doubt = noDoubtfulJobs(plan, request);
  if (doubt !== 'done') return doubt;
  if (request.ifIdle) return skip(`not known to be idle: ${why}`);
  plan.note('note', `not checked for running work: ${why}`);
  return 'done';
}

export const noSelectingJobs: Guard<SuspendRequest> = (plan, request) => {
  if (!checksActivity(request)) return 'done';
  const error = readErrorOf(plan.snapshot, 'RayJob');
  if (error?.permanent) return activityUnknown(plan, request, error.message);
  if (error) return requireReadable(plan, 'RayJob', error);
  const jobs = unfinishedSelectingJobs(plan.snapshot);
  if (jobs.length > 0) return busy(request, `it runs the work of ${abbreviateList(jobs)}`);
  // The heads of child clusters are not asked, so nothing can rule their doubtful jobs out.
  return plan.snapshot.traits.runsInChildClusters ? noDoubtfulJobs(plan, request) : 'done';
};

/** A restarted head has forgotten its jobs, so its idle time counts from its last start. */
function lastStartedAt(head: Pod): number {
  const { containerStatuses = [], startTime } = head.status ?? {};
  const starts = [startTime, ...containerStatuses.map(({ state }) => state?.running?.startedAt)];
  const known = starts.flatMap((start) => (start ? [Date.parse(start)] : []));
  return known.length > 0 ? Math.max(...known) : createdAt(head);
}

/** Asks the target's own head, so it suits only a kind that owns its Pods. */
export const headIsIdle: Guard<SuspendRequest> = (plan, request) => {
  if (!checksActivity(request)) return 'done';
  const unknown = (why: string) => activityUnknown(plan, request, why);
  const error = readErrorOf(plan.snapshot, 'Pod');
  if (error) return error.permanent ? unknown(error.message) : requireReadable(plan, 'Pod', error);
  const { object, pods } = plan.snapshot;
  const head = runningHead(pods);
  if (!head) {
    const controller = foreignController(object);
    if (controller) return unknown(`${controller} runs its Pods elsewhere`);
    // With fault tolerance, workers go on with their jobs while the head is being replaced.
    return request.ifIdle || pods.some(isRunning) ? unknown('it has no running head') : 'done';
  }
  const answer = plan.ask(headQuestion(head));
  if (!answer) return 'waiting';
  if (!answer.answered) return unknown(`the head gave no answer (${answer.why})`);
  const work = describeActiveJobs(answer);
  if (work) return busy(request, `its head reports ${work}`);
  const [startedAt, endedAt] = [lastStartedAt(head), answer.lastEnded ?? 0];
  const idleMs = plan.input.now - Math.max(startedAt, endedAt);
  if (request.idleForMs && idleMs < request.idleForMs)
    return skip(
      `${endedAt > startedAt ? 'its last job ended' : 'its head started'} ${humanDuration(idleMs)} ago`,
    );
  plan.note('done', 'no running Ray jobs');
  return 'done';
};
