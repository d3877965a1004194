/** Asking a head as little as its verdict needs. Each round's questions depend on the answers before. */
import type { HeadAnswer, Reading } from '../../model/head.ts';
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
    mayBeIdle ? ask.driverCount() : undefined,
    mayBeIdle || work.some(({ kind }) => kind === 'actor') ? ask.actorStarts() : undefined,
  ]);
  return { ...answer, driverCount, actorStarts };
}

async function withDemands(ask: Endpoints, answer: HeadAnswer): Promise<HeadAnswer> {
  if (workIn(answer).length === 0) return answer;
  const withTasks = { ...answer, pendingTasks: await ask.pendingTasks() };
  return demandsIn(withTasks).length > 0 ? { ...withTasks, nodes: await ask.livingNodes() } : withTasks;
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
  const withApplications = await withTasksAndApplications(ask, { jobs, actors, placementGroups }, question);
  const answer = await withTimes(ask, withApplications, question);
  // A job that ended meanwhile may have left a detached actor behind, after the actors were listed.
  const hasChanged = signsOfWork(answer).some(({ at }) => at > startedAt - CLOCK_SKEW_MS);
  return { answer, isOutdated: hasChanged || now() - firstAnswerAt > HEAD_ANSWER_LIFETIME_MS };
}

export async function survey(ask: Endpoints, question: HeadQuestion, now: () => number): Promise<HeadAnswer> {
  const first = await askOnce(ask, question, now);
  const asksAgain = first.isOutdated && splitWork(first.answer, question.ignore).work.length === 0;
  const { answer } = asksAgain ? await askOnce(ask, question, now) : first;
  return question.demands ? withDemands(ask, answer) : answer;
}
