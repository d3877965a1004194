import type { RayCronJob } from '../../model/objects.ts';
import type { ResumeRequest } from '../../model/request.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { plural, some } from '../../util/format.ts';
import { countRuns } from '../../validate/schedule.ts';
import { jobHasEnded } from '../jobs.ts';
import { refOf, timestamp } from '../meta.ts';
import { patching } from '../plan/actions.ts';
import type { Draft } from '../plan/draft.ts';
import { isSuspended } from '../suspension.ts';
import { gapIn, isKind } from '../tree.ts';
import type { Adapter } from './adapter.ts';

/** Counting stops here; the decision is the same from two runs on. */
const MOST_RUNS = 10_000;

/** Suspending the schedule leaves these alone. */
export function stillRunning(snapshot: Snapshot): string {
  const gap = gapIn(snapshot, 'RayJob');
  if (gap) return `its jobs are unknown: ${gap.message}`;
  const jobs = snapshot.children
    .filter((child) => isKind(child, 'RayJob') && !jobHasEnded(child.object) && !isSuspended(child))
    .map(({ object }) => refOf(object));
  return jobs.length > 0 ? `${plural(jobs.length, 'job')} still running: ${some(jobs, 10)}` : '';
}

/** The operator starts a job for every run since `lastScheduleTime`. */
function beforeResume(draft: Draft<Snapshot<RayCronJob>>, request: ResumeRequest): boolean {
  const { object } = draft.snapshot;
  const { schedule = '', timeZone } = object.spec;
  const since = Date.parse(object.status?.lastScheduleTime ?? object.metadata.creationTimestamp);
  const missed = countRuns(schedule, timeZone, since, draft.now, MOST_RUNS) ?? 0;
  const runs = `${missed === MOST_RUNS ? 'at least ' : ''}${plural(missed, 'run')}`;
  if (missed > 1 && !request.missed) {
    return draft.end(
      'refused',
      `it missed ${runs}, and the operator would start them all; choose --missed=skip or --missed=run`,
    );
  }
  if (request.missed !== 'skip' || missed === 0 || draft.made('write-status').length > 0) return true;
  const status = { lastScheduleTime: timestamp(draft.now) };
  draft.insist(patching('write-status', object, { status }, { why: `skips ${runs}` }));
  return false;
}

export const cronJob: Adapter<RayCronJob> = {
  clusterSpec: () => undefined,
  running: ({ object }) => ({ phase: 'Scheduled', message: object.spec.schedule ?? '' }),
  maySuspend: () => true,
  takeDown: () => {},
  beforeResume,
  stillDown: () => false,
};
