import { isDeepStrictEqual } from 'node:util';
import type {
  Action,
  Answers,
  Attempt,
  Note,
  Plan,
  PlanInput,
  Question,
  RunState,
  StepResult,
  Timer,
  Verdict,
} from '../../model/plan.ts';
import type { Pending } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Text } from '../../model/text.ts';
import { joinTexts } from '../messages/suggestions.ts';

/** Collects what the steps of one plan want done. The plan has a verdict once no step has added anything. */
export class PlanBuilder<S = Snapshot> {
  readonly actions: Action[] = [];
  readonly exitActions: Action[] = [];
  readonly questions: Question[] = [];
  readonly pending: Pending[] = [];
  readonly notes: Note[] = [];
  readonly failures: Text[] = [];
  /** The last plan's state, for steps to update. */
  readonly state: RunState;
  commitPending = false;
  private requeueAt?: number;

  constructor(
    readonly snapshot: S,
    readonly input: PlanInput,
  ) {
    this.state = { ...input.state, timers: {} };
  }

  /** Adds the write to the plan, and returns undefined. If this run has attempted it before, returns that attempt. */
  writeOnce(action: Action): Attempt | undefined {
    const attempt = this.input.attempts.get(action.key);
    if (!attempt) this.actions.push(action);
    return attempt;
  }

  /** Returns the answer if it is known. Otherwise the engine fetches it, and plans again. */
  ask<Q extends Question>(question: Q): Answers[Q['about']] | undefined {
    const answer = this.input.answerTo(question);
    if (answer === undefined) this.questions.push(question);
    return answer;
  }

  waitFor(object: string, why: string): 'waiting' {
    this.pending.push({ object, why });
    return 'waiting';
  }

  /** Done once the time has come. Until then, the engine is told to plan again when it does. */
  waitUntil(time: number): 'done' | 'waiting' {
    if (time <= this.input.now) return 'done';
    this.requeueAt = Math.min(time, this.requeueAt ?? time);
    return 'waiting';
  }

  /** Starts the timer, or keeps it running from the last plan. Returns when it started. */
  runTimer(timer: Timer): number {
    const startedAt = this.input.state.timers[timer] ?? this.input.now;
    this.state.timers = { ...this.state.timers, [timer]: startedAt };
    return startedAt;
  }

  note(level: Note['level'], text: Text, key?: string): void {
    this.notes.push({ level, text, key });
  }

  /** A note that must not wait for the end of a selection. */
  announce(level: Note['level'], text: Text, key?: string): void {
    this.notes.push({ level, text, key, isNews: true });
  }

  /** Steps that do not depend on the failed one go on. The verdict will be `failed`. */
  fail(message: Text): 'failed' {
    if (!this.failures.some((each) => isDeepStrictEqual(each, message))) this.failures.push(message);
    return 'failed';
  }

  /** Whether anything is left to write, ask or wait for. */
  get hasWorkLeft(): boolean {
    return this.actions.length + this.questions.length + this.pending.length > 0;
  }

  /** `last` is what the verb's steps returned. A verdict there ends the run, and nothing more is written. */
  build(last: StepResult): Plan {
    const { exitActions, questions, pending, notes, failures, state, commitPending, requeueAt } = this;
    const verdict =
      typeof last === 'object' ? last : this.hasWorkLeft ? undefined : this.verdictWhenIdle(last);
    const actions = verdict ? [] : this.actions;
    return {
      actions,
      exitActions,
      questions,
      pending,
      notes,
      failures,
      state,
      commitPending,
      requeueAt,
      verdict,
    };
  }

  private verdictWhenIdle(last: StepResult): Verdict {
    if (this.failures.length > 0) return { result: 'failed', message: joinTexts(this.failures) };
    // A step that stops without saying why must not pass for a success.
    if (last !== 'done')
      return { result: 'failed', message: 'a step stopped without a reason; this is a bug' };
    return { result: 'succeeded' };
  }
}
