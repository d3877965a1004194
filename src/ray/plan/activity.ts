/** Guards against stopping a cluster that is in use. */
import type { Pod, RayCluster, RayJob } from '../../model/objects.ts';
import type { SuspendRequest } from '../../model/request.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { some, span } from '../../words.ts';
import { headQuestion, runningHead, workOn } from '../head.ts';
import { jobHasFinished, jobIsAbandoned, whyRayJobMayRun } from '../jobs.ts';
import { createdAt, foreignController, refOf } from '../meta.ts';
import { isRunning } from '../pods.ts';
import { clustersOf, gapIn } from '../tree.ts';
import type { Draft } from './draft.ts';

type ClusterDraft = Draft<Snapshot<RayCluster>>;

/** A job that failed validation later may still be running in the cluster. */
const neverStarted = (job: RayJob): boolean => jobIsAbandoned(job) && !job.status?.jobStatus;

/** The unfinished RayJobs that run on the object's clusters without owning them. */
export const activeBorrowers = (snapshot: Snapshot): string[] =>
  clustersOf(snapshot)
    .flatMap(({ borrowers }) => borrowers.filter((job) => !jobHasFinished(job) && !neverStarted(job)))
    .map(refOf);

/** The finished ones whose Ray jobs may run on. Only a head's answer can rule that out. */
export const doubtfulBorrowers = (snapshot: Snapshot): string[] =>
  clustersOf(snapshot)
    .flatMap(({ borrowers, pods }) => (pods.some(isRunning) ? borrowers : []))
    .filter((job) => jobHasFinished(job) && whyRayJobMayRun(job))
    .map(refOf);

/** `--if-idle` skips what would otherwise be refused, and `--force` does not override it. */
function busy(draft: Draft, request: SuspendRequest, what: string): false {
  return request.ifIdle
    ? draft.end('skipped', `busy: ${what}`)
    : draft.end('refused', `${what}, which would be lost; wait, or use --force`);
}

function unsure(draft: Draft, request: SuspendRequest, why: string): boolean {
  const jobs = doubtfulBorrowers(draft.snapshot);
  if (jobs.length > 0) return busy(draft, request, `it may still run the work of ${some(jobs)}`);
  if (request.ifIdle) return draft.end('skipped', `not known to be idle: ${why}`);
  draft.say('note', `not checked for running work: ${why}`);
  return true;
}

export function notBorrowed(draft: Draft, request: SuspendRequest): boolean {
  if (request.force && !request.ifIdle) return true;
  const gap = gapIn(draft.snapshot, 'RayJob');
  if (gap) return gap.lasting ? unsure(draft, request, gap.message) : draft.sees('RayJob', gap);
  const jobs = activeBorrowers(draft.snapshot);
  if (jobs.length > 0) return busy(draft, request, `it runs the work of ${some(jobs)}`);
  const headIsAsked = draft.snapshot.object.kind === 'RayCluster';
  return (
    headIsAsked ||
    doubtfulBorrowers(draft.snapshot).length === 0 ||
    unsure(draft, request, 'no head is asked')
  );
}

/** A restarted head has forgotten its jobs, so it counts from its last start. */
function startedAt(head: Pod): number {
  const { containerStatuses = [], startTime } = head.status ?? {};
  const starts = [startTime, ...containerStatuses.map(({ state }) => state?.running?.startedAt)];
  const known = starts.flatMap((start) => (start ? [Date.parse(start)] : []));
  return known.length > 0 ? Math.max(...known) : createdAt(head);
}

function headIsIdle(draft: ClusterDraft, request: SuspendRequest): boolean {
  const gap = gapIn(draft.snapshot, 'Pod');
  if (gap) return gap.lasting ? unsure(draft, request, gap.message) : draft.sees('Pod', gap);
  const { object, pods } = draft.snapshot;
  const head = runningHead(pods);
  if (!head) {
    const controller = foreignController(object);
    if (controller) return unsure(draft, request, `${controller} runs its Pods elsewhere`);
    // With fault tolerance, workers go on with their jobs while the head is being replaced.
    const mayWork = request.ifIdle || pods.some(isRunning);
    return !mayWork || unsure(draft, request, 'it has no running head');
  }
  const answer = draft.ask(headQuestion(head));
  if (!answer) return false;
  if (!answer.answered) return unsure(draft, request, `the head gave no answer (${answer.why})`);
  const work = workOn(answer);
  if (work) return busy(draft, request, `its head reports ${work}`);
  const started = startedAt(head);
  const idleSince = Math.max(started, answer.lastEnded ?? 0);
  if (request.idleFor && draft.now - idleSince < request.idleFor) {
    const event = idleSince === started ? 'its head started' : 'its last job ended';
    return draft.end('skipped', `${event} ${span(draft.now - idleSince)} ago`);
  }
  draft.say('done', 'no running Ray jobs');
  return true;
}

export function notInUse(draft: ClusterDraft, request: SuspendRequest): boolean {
  return notBorrowed(draft, request) && ((request.force && !request.ifIdle) || headIsIdle(draft, request));
}
