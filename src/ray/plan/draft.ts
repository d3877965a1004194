import type { Kind } from '../../model/objects.ts';
import type {
  Action,
  Answers,
  Attempt,
  Memory,
  Note,
  Plan,
  Question,
  RunState,
  Verdict,
} from '../../model/plan.ts';
import type { Pending } from '../../model/report.ts';
import type { Request } from '../../model/request.ts';
import type { Gap, Snapshot } from '../../model/snapshot.ts';
import { whyOverridden } from '../attempts.ts';

export interface Situation {
  readonly request: Request;
  readonly memory: Memory;
  readonly now: number;
  /** Plan every remaining step, as if each earlier one had been taken. */
  readonly preview: boolean;
}

const STICKY = 'ever:';

/**
 * A plan while it is written. Steps add to it and return whether they are settled; the plan has a verdict
 * once no step is left with anything to do, ask or wait for.
 */
export class Draft<S = Snapshot> {
  readonly request: Request;
  readonly memory: Memory;
  readonly now: number;
  readonly preview: boolean;
  readonly state: RunState;

  private readonly actions: Action[] = [];
  private readonly parting: Action[] = [];
  private readonly questions: Question[] = [];
  private readonly pending: Pending[] = [];
  private readonly notes: Note[] = [];
  private readonly failures: string[] = [];
  private readonly marks: Map<string, number>;
  private unrequested = false;
  private lookAgainAt?: number;
  private verdict?: Verdict;

  constructor(
    readonly snapshot: S,
    situation: Situation,
  ) {
    ({ request: this.request, memory: this.memory, now: this.now, preview: this.preview } = situation);
    this.state = { ...this.memory.state };
    this.marks = new Map([...this.memory.marks].filter(([mark]) => mark.startsWith(STICKY)));
  }

  /** Plans the action, unless this run has made it or been refused. Returns how that earlier attempt ended. */
  act(action: Action): Attempt | undefined {
    const attempt = this.memory.attempts.get(action.key);
    if (!attempt) this.actions.push(action);
    return attempt;
  }

  /** Plans an action that the run cannot do without. If it is needed again once made, it was undone. */
  insist(action: Action): void {
    const attempt = this.act(action);
    const object = `${action.kind.toLowerCase()}/${action.name}`;
    const cause = whyOverridden(attempt);
    if (attempt?.outcome === 'refused') this.fail(attempt.message ?? `cannot ${action.verb} ${object}`);
    else if (attempt && action.write.method === 'delete') this.wait(object, 'deleted, but still there');
    else if (attempt)
      this.fail(
        `the write to ${object} (${action.verb}) was undone at once${cause ? `: ${cause}` : ''}; it is not repeated`,
      );
  }

  onLeaving(action: Action): void {
    this.parting.push(action);
  }

  /** Whether this plan already writes to the object. */
  writesTo(uid: string): boolean {
    return this.actions.some(({ write }) => write.uid === uid);
  }

  /** The answer if it is known; otherwise the question is put, and planning should stop. */
  ask<Q extends Question>(question: Q): Answers[Q['about']] | undefined {
    const answer = this.memory.answers[question.about as Q['about']];
    if (answer === undefined) this.questions.push(question);
    return answer;
  }

  wait(object: string, why: string): void {
    this.pending.push({ object, why });
  }

  /** A wait that comes before the commit. */
  waitToBegin(object: string, why: string): void {
    this.unrequested = true;
    this.wait(object, why);
  }

  /** True if there is no gap. Otherwise waits for a passing one, and fails on a lasting one. */
  sees(kind: Kind, gap: Gap | undefined): boolean {
    if (gap?.lasting) this.fail(gap.message);
    else if (gap) this.wait(`${kind.toLowerCase()}${kind.endsWith('s') ? 'es' : 's'}`, gap.message);
    return gap === undefined;
  }

  /** Whether to plan what comes after a step. A preview looks past any step that has not failed. */
  passes(settled: boolean): boolean {
    if (this.verdict || this.questions.length > 0) return false;
    return settled || (this.preview && !this.hasFailed);
  }

  /** For how long every plan has made this mark. */
  age(mark: string): number {
    const since = this.memory.marks.get(mark) ?? this.now;
    this.marks.set(mark, since);
    return this.now - since;
  }

  /** Whether the time has come. If not, the loop plans again when it has. */
  reached(time: number): boolean {
    if (time > this.now) this.lookAgainAt = Math.min(time, this.lookAgainAt ?? time);
    return time <= this.now;
  }

  lasted(mark: string, milliseconds: number): boolean {
    return this.reached(this.now - this.age(mark) + milliseconds);
  }

  /** Whether the fact holds, or did at any earlier plan of this run. */
  ever(mark: string, holds: boolean): boolean {
    if (holds && !this.marks.has(STICKY + mark)) this.marks.set(STICKY + mark, this.now);
    return this.marks.has(STICKY + mark);
  }

  /** The highest that this count has been in this run. */
  peak(mark: string, count: number): number {
    const highest = Math.max(count, this.marks.get(STICKY + mark) ?? 0);
    this.marks.set(STICKY + mark, highest);
    return highest;
  }

  /** The attempts of this run that were made, by verb. */
  made(verb: Action['verb']): Attempt[] {
    return [...this.memory.attempts.values()].filter(
      (each) => each.action.verb === verb && each.outcome === 'done',
    );
  }

  say(level: Note['level'], text: string, key?: string): void {
    this.notes.push({ level, text, key });
  }

  /** Other steps go on; the verdict will be `failed`. */
  fail(message: string): void {
    if (!this.failures.includes(message)) this.failures.push(message);
  }

  /** Whether anything is left to do, ask or wait for. */
  get isOpen(): boolean {
    return this.actions.length + this.questions.length + this.pending.length > 0;
  }

  get isWaiting(): boolean {
    return this.pending.length > 0;
  }

  get hasFailed(): boolean {
    return this.failures.length > 0;
  }

  /** Settles the verdict here and now. Returns false, for a guard to pass on. */
  end(result: Verdict['result'], message?: string): false {
    this.verdict ??= { result, message };
    return false;
  }

  finish(): Plan {
    const { parting, questions, pending, notes, failures, marks, unrequested, lookAgainAt } = this;
    const settled: Verdict = this.hasFailed
      ? { result: 'failed', message: failures.join('; ') }
      : { result: 'done' };
    const verdict = this.verdict ?? (this.isOpen ? undefined : settled);
    const actions = verdict ? [] : this.actions;
    return {
      actions,
      parting,
      questions,
      pending,
      notes,
      failures,
      marks,
      state: this.state,
      unrequested,
      lookAgainAt,
      verdict,
    };
  }
}
