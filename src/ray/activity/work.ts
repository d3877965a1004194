/** The work in a head's answer. What belongs to listed work is not listed again. */
import type { HeadActor, HeadAnswer, HeadPlacementGroup, Ignorable } from '../../model/head.ts';
import type { Work } from '../../model/report.ts';
import { abbreviateList, plural } from '../../util/format.ts';
import { timestamp } from '../state/metadata.ts';
import { isNamedByServe, isRaysOwn, isServeController, supervisedJob } from './own-actors.ts';
import { describeAccelerators } from './resources.ts';

const NOUNS: Record<Work['kind'], string> = {
  job: 'job',
  driver: 'driver',
  serve: 'Serve application',
  actor: 'actor',
  'placement-group': 'placement group',
};

const UNLISTED = '(unlisted)';

/** The word of `--ignore` for each kind of work. A job has none. */
const IGNORE_WORDS: Partial<Record<Work['kind'], Ignorable>> = {
  driver: 'drivers',
  serve: 'serve',
  actor: 'actors',
  'placement-group': 'placement-groups',
};

/** Such as `job fit-7, driver 02000000`. */
export const describeWork = (work: readonly Work[]): string =>
  abbreviateList(work.map(({ kind, name }) => `${NOUNS[kind]} ${name}`));

function workOf(
  kind: Work['kind'],
  name: string,
  startedAt: number | undefined,
  ...details: (string | false)[]
): Work {
  return {
    kind,
    name,
    startedAt: startedAt ? timestamp(startedAt) : null,
    message: details.filter(Boolean).join(', '),
  };
}

/** The ids of the connected drivers that are no submitted job's: notebooks, scripts and Ray Clients. */
export const driversIn = ({ jobs }: HeadAnswer): string[] =>
  jobs.rows.flatMap(({ submissionId, jobId }) => (submissionId === undefined && jobId ? jobId : []));

/** The actors and placement groups that end with the driver, such as `1 actor, 8 GPUs`; empty if there are none. */
function heldByDriver(answer: HeadAnswer, id: string): string {
  const isItsOwn = ({ jobId, isDetached }: HeadActor | HeadPlacementGroup) => jobId === id && !isDetached;
  const [actors, groups] = [
    answer.actors.rows.filter(isItsOwn),
    answer.placementGroups.rows.filter(isItsOwn),
  ];
  return [
    actors.length > 0 && plural(actors.length, 'actor'),
    groups.length > 0 && plural(groups.length, 'placement group'),
    describeAccelerators([
      ...actors.map(({ resources }) => resources),
      ...groups.flatMap(({ bundles }) => bundles),
    ]),
  ]
    .filter(Boolean)
    .join(', ');
}

function jobsAndDrivers(answer: HeadAnswer): Work[] {
  const { jobs, actors, driverCount } = answer;
  const listed = jobs.rows.map(({ submissionId, jobId = '', status, startedAt }) =>
    submissionId === undefined
      ? workOf('driver', jobId, startedAt, 'connected', heldByDriver(answer, jobId))
      : workOf('job', submissionId, startedAt, status.toLowerCase()),
  );
  // A supervisor shows a job that was submitted after the jobs were listed, or that could not be read.
  const known = new Set(jobs.rows.map(({ submissionId }) => submissionId));
  const supervised = actors.rows
    .flatMap((actor) => supervisedJob(actor) ?? [])
    .filter((id) => !known.has(id));
  listed.push(...supervised.map((id) => workOf('job', id, undefined, 'its supervisor runs')));
  // The list of jobs hides a process that a job left behind, though it is still connected.
  const hasUnlisted = (driverCount?.rows[0] ?? 0) > jobs.rows.length;
  return hasUnlisted ? [...listed, workOf('driver', UNLISTED, undefined, 'connected')] : listed;
}

function serveApplications({ actors, applications }: HeadAnswer): Work[] {
  const listed = (applications?.rows ?? []).map(({ name, status, startedAt }) =>
    workOf('serve', name, startedAt, status.toLowerCase().replaceAll('_', ' ')),
  );
  const isUnread = actors.rows.some(isServeController) && (!applications || applications.problem);
  return isUnread && listed.length === 0
    ? [workOf('serve', '(unread)', undefined, 'its controller runs', applications?.problem ?? false)]
    : listed;
}

export function workIn(answer: HeadAnswer): Work[] {
  const serve = serveApplications(answer);
  const isServes = (each: { readonly name: string }) => serve.length > 0 && isNamedByServe(each);
  const actors = answer.actors.rows.filter((actor) => !isRaysOwn(actor));
  // What is not detached ends with its owner: a job, a driver, or a detached actor with the same job id.
  const owners = new Set(
    [...answer.jobs.rows, ...actors.filter(({ isDetached }) => isDetached)].map(({ jobId }) => jobId),
  );
  const standsAlone = (each: HeadActor | HeadPlacementGroup) =>
    !isServes(each) && (each.isDetached || each.jobId === undefined || !owners.has(each.jobId));
  const starts = new Map(answer.actorStarts?.rows.map(({ id, at }) => [id, at]));
  return [
    ...jobsAndDrivers(answer),
    ...serve,
    ...actors
      .filter(standsAlone)
      .map(({ id, name, className, isDetached, awaitsNode, resources }) =>
        workOf(
          'actor',
          name || className || id,
          starts.get(id),
          isDetached && 'detached',
          awaitsNode && 'pending',
          describeAccelerators([resources]),
        ),
      ),
    ...answer.placementGroups.rows
      .filter(standsAlone)
      .map(({ name, startedAt, isDetached, awaitsNodes, bundles }) =>
        workOf(
          'placement-group',
          name,
          startedAt,
          isDetached && 'detached',
          awaitsNodes && 'pending',
          describeAccelerators(bundles),
        ),
      ),
  ];
}

/** Why `--ignore=drivers` does not cover this driver; undefined if it does. */
function whyDriverCounts(answer: HeadAnswer, id: string): string | undefined {
  const { actors, placementGroups, driverTasks } = answer;
  const tasks = driverTasks?.get(id);
  if (heldByDriver(answer, id)) return 'it has actors or placement groups';
  if (tasks?.rows.length) return 'it has running or pending tasks';
  if (actors.problem ?? placementGroups.problem) return 'what it holds could not be read';
  if (!tasks) return 'its tasks were not read';
  const isUndated = answer.jobs.rows.some(({ jobId, startedAt }) => jobId === id && !startedAt);
  if (isUndated) return 'Ray does not say when it connected';
  return tasks.problem && `its tasks could not be read: ${tasks.problem}`;
}

/** The work that counts, and the work that `--ignore` covers. */
export function splitWork(
  answer: HeadAnswer,
  ignore: readonly Ignorable[],
): { work: Work[]; ignored: Work[] } {
  const [work, ignored]: [Work[], Work[]] = [[], []];
  for (const each of workIn(answer)) {
    const isNamed = ignore.some((word) => word === IGNORE_WORDS[each.kind]);
    const obstacle = isNamed && each.kind === 'driver' && whyDriverCounts(answer, each.name);
    if (obstacle) work.push({ ...each, message: `${each.message}, not ignored: ${obstacle}` });
    else (isNamed ? ignored : work).push(each);
  }
  return { work, ignored };
}

/** The words of `--ignore` that could cover all of the work; undefined if none would. */
export function wordsToIgnore(answer: HeadAnswer): Ignorable[] | undefined {
  const words = workIn(answer).map(({ kind, name }) => {
    const wereTasksRead = answer.driverTasks?.has(name);
    const stillCounts =
      kind === 'driver' &&
      (name === UNLISTED || heldByDriver(answer, name) || (wereTasksRead && whyDriverCounts(answer, name)));
    return stillCounts ? undefined : IGNORE_WORDS[kind];
  });
  return words.every((word) => word !== undefined) ? [...new Set(words)] : undefined;
}
