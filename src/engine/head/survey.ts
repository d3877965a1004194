/** Asking a head as little as its verdict needs. Each round's questions depend on the answers before. */
import type { ActorStart, HeadAnswer, Reading } from '../../model/head.ts';
import type { Question } from '../../model/plan.ts';
import { demandsIn } from '../../ray/activity/demands.ts';
import { isServeController } from '../../ray/activity/own-actors.ts';
import { signsOfWork, whyIncomplete } from '../../ray/activity/verdict.ts';
import { driversIn, splitWork, workIn } from '../../ray/activity/work.ts';
import { HEAD_ANSWER_LIFETIME_MS } from '../answers.ts';
import type { Endpoints } from './endpoints.ts';

/** Each driver that may be ignored costs a request. Any beyond these count as work. */
const MAX_DRIVERS_ASKED = 16;
/** How far a head's clock may be behind the API server's. */
const CLOCK_SKEW_MS = 1000;

type HeadQuestion = Extract<Question, { about: 'head' }>;

/** A head that has answered nothing is asked no more. */
const hasAnswered = ({ jobs, actors, placementGroups }: HeadAnswer): boolean =>
  [jobs, actors, placementGroups].some(({ problem }) => !problem);

function unlistedActors({ actors, actorStarts }: HeadAnswer): ActorStart[] {
  const listed = new Set(actors.rows.map(({ id }) => id));
  return (actorStarts?.rows ?? []).filter(({ id }) => !listed.has(id));
}

/** If the list of actors has failed, the list of their times may still show them, in less detail. */
async function withUnlistedActors(ask: Endpoints, first: HeadAnswer): Promise<HeadAnswer> {
  if (!first.actors.problem || !hasAnswered(first)) return first;
  const answer = { ...first, actorStarts: await ask.actorStarts() };
  const unknowns = { namespace: '', isDetached: false, awaitsNode: false, isPlaced: false, resources: {} };
  const rows = [...first.actors.rows, ...unlistedActors(answer).map((actor) => ({ ...actor, ...unknowns }))];
  return { ...answer, actors: { ...first.actors, rows } };
}

async function withTasksAndApplications(
  ask: Endpoints,
  first: HeadAnswer,
  { ignore }: HeadQuestion,
): Promise<HeadAnswer> {
  const drivers = ignore.includes('drivers') ? driversIn(first).slice(0, MAX_DRIVERS_ASKED) : [];
  const [applications, tasks] = await Promise.all([
    first.actors.rows.some(isServeController) ? ask.applications() : undefined,
    Promise.all(drivers.map(async (id) => [id, await ask.tasksOf(id)] as const)),
  ]);
  return { ...first, applications, driverTasks: new Map(tasks) };
}

async function withTimes(ask: Endpoints, answer: HeadAnswer, { ignore }: HeadQuestion): Promise<HeadAnswer> {
  const { work } = splitWork(answer, ignore);
  const mayBeIdle = work.length === 0 && !whyIncomplete(answer, ignore);
  const [driverCount, actorStarts] = await Promise.all([
    // This also shows a driver that a failed list of jobs did not.
    work.length === 0 && hasAnswered(answer) ? ask.driverCount() : undefined,
    answer.actorStarts ??
      (mayBeIdle || work.some(({ kind }) => kind === 'actor') ? ask.actorStarts() : undefined),
  ]);
  return { ...answer, driverCount, actorStarts };
}

async function withDemands(ask: Endpoints, answer: HeadAnswer): Promise<HeadAnswer> {
  if (workIn(answer).length === 0) return answer;
  const withTasks = { ...answer, pendingTasks: await ask.plainTasks('PENDING_NODE_ASSIGNMENT') };
  return demandsIn(withTasks).length > 0 ? { ...withTasks, nodes: await ask.livingNodes() } : withTasks;
}

/** A task cannot outlive its driver, so a head without work has none to list. */
async function withRunningTasks(ask: Endpoints, answer: HeadAnswer): Promise<HeadAnswer> {
  if (workIn(answer).length > 0) return { ...answer, runningTasks: await ask.plainTasks('RUNNING') };
  return { ...answer, runningTasks: { rows: [], problem: whyIncomplete(answer, []) } };
}

/** `isOutdated` says that work may have begun unseen while the head was being asked. */
async function askOnce(ask: Endpoints, question: HeadQuestion, now: () => number) {
  const startedAt = now();
  let firstAnswerAt = Infinity;
  const timed = <Row>(reading: Reading<Row>) => {
    if (!reading.problem) firstAnswerAt = Math.min(firstAnswerAt, now());
    return reading;
  };
  const [jobs, actors, placementGroups] = await Promise.all([
    ask.unfinishedJobs().then(timed),
    ask.livingActors().then(timed),
    ask.placementGroups().then(timed),
  ]);
  let answer = await withUnlistedActors(ask, { jobs, actors, placementGroups });
  answer = await withTasksAndApplications(ask, answer, question);
  answer = await withTimes(ask, answer, question);
  // A job that ended meanwhile may have left a detached actor behind, after the actors were listed.
  const hasChanged =
    unlistedActors(answer).length > 0 || signsOfWork(answer).some(({ at }) => at > startedAt - CLOCK_SKEW_MS);
  const asOf = Math.min(firstAnswerAt, now());
  return { answer: { ...answer, asOf }, isOutdated: hasChanged || now() - asOf > HEAD_ANSWER_LIFETIME_MS };
}

export async function survey(ask: Endpoints, question: HeadQuestion, now: () => number): Promise<HeadAnswer> {
  const first = await askOnce(ask, question, now);
  const asksAgain = first.isOutdated && splitWork(first.answer, question.ignore).work.length === 0;
  const { answer } = asksAgain ? await askOnce(ask, question, now) : first;
  const extras = await Promise.all([
    question.demands && withDemands(ask, answer),
    question.reserved && withRunningTasks(ask, answer),
  ]);
  return { ...answer, ...extras[0], ...extras[1] };
}
