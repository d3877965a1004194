/** The one loop, for one target: observe, plan, act, until there is a verdict or no time is left. */
import type { Observer, Subject } from '../cache/cache.ts';
import type { Action, Answers, Attempt, Memory, Note, Plan, Question } from '../model/plan.ts';
import type { Pending } from '../model/report.ts';
import type { Request } from '../model/request.ts';
import type { Orphans, Snapshot } from '../model/snapshot.ts';
import { refOf } from '../ray/meta.ts';
import { Manager } from '../ray/names.ts';
import { isSubstantive } from '../ray/plan/actions.ts';
import { plan as planFor } from '../ray/plan/index.ts';
import { family } from '../ray/tree.ts';
import { withTimeout } from '../util/cancellation.ts';
import { Notifier, sleep } from '../util/concurrency.ts';
import type { Inquiries } from './questions.ts';
import type { Writer } from './writer.ts';

/** What the loops of one command share. */
export interface Crew {
  readonly request: Request;
  readonly observer: Observer;
  readonly writer: Writer;
  readonly inquiries: Inquiries;
  /** Aborted at the deadline, or by an interruption. */
  readonly signal: AbortSignal;
  /** The API server's time. */
  readonly now: () => number;
  /** When the run stops waiting, on that clock. */
  deadline: number;
  /** When the operator last wrote to any of the targets. */
  operatorSeenAt: number;
  /** How many loops are running. */
  running: number;
}

export interface Look {
  /** Both are undefined once the object is gone. */
  readonly seen?: Snapshot | Orphans;
  readonly plan?: Plan;
}

export interface LoopHooks {
  onNote(note: Note): void;
  onWaiting(pending: readonly Pending[]): void;
  /** Called once, when the first write has landed that changes more than our own annotations. */
  onChanged(): void;
}

/** How long tidying up may take once time has run out. */
const PARTING = 1000;

/** A head's answer that is older than this when its turn to commit comes is asked for again, once. */
const HEAD_ANSWER_LIFETIME_MS = 5000;

/** Milliseconds between two plans for one target. */
const REST_PER_LOOP = 1;
const LONGEST_REST = 250;

const objectKey = ({ kind, name }: Action): string => `${kind}/${name}`;

function operatorsLastWrite(seen: Snapshot | Orphans): number {
  const entries =
    'object' in seen ? family(seen).flatMap(({ object }) => object.metadata.managedFields ?? []) : [];
  return Math.max(
    0,
    ...entries.map(({ manager, time }) => (manager === Manager.operator && time ? Date.parse(time) : 0)),
  );
}

export class Loop {
  readonly attempts = new Map<string, Attempt>();

  private answers: Partial<Answers> = {};
  private marks: Memory['marks'] = new Map();
  private state: Memory['state'] = {};
  private headAnswerExpiresAt?: number;
  private deselected = false;
  private operatorWroteAt?: number;
  private last: Look = {};
  private planned = new Map<string, Action>();
  private readonly notifier = new Notifier();
  private stopListening = (): void => {};
  /** Writes by object, and questions by topic: one of each is under way at a time. */
  private readonly underWay = new Map<string, Action | Question>();
  private fault?: { readonly error: unknown };

  constructor(
    public subject: Subject,
    private readonly crew: Crew,
  ) {}

  /** Every remaining step, with nothing written. */
  async preview(): Promise<Look> {
    for (;;) {
      const look = this.look(true);
      const questions = look.plan?.questions ?? [];
      this.stopListening();
      if (questions.length === 0 || this.crew.signal.aborted) return look;
      await Promise.all(questions.map((question) => this.ask(question)));
    }
  }

  /** With `wait` false, it ends as soon as there is nothing left to write. */
  async run(hooks: LoopHooks, wait: boolean): Promise<Look> {
    const { signal } = this.crew;
    // Whether an owner is gone or a head is idle must be asked after the user has confirmed, not before.
    this.answers = { ...this.answers, owner: undefined, head: undefined };
    this.headAnswerExpiresAt = undefined;
    let changed = false;
    this.crew.running++;
    while (!signal.aborted && !this.fault) {
      if (this.crew.observer.hasLeft(this.subject)) {
        this.deselected = true;
        this.subject = await this.crew.observer.followByName(this.subject, signal);
      }
      const startedAt = performance.now();
      const { seen, plan } = this.look(false);
      const cost = performance.now() - startedAt;
      if (!changed && this.made().some(isSubstantive)) {
        changed = true;
        hooks.onChanged();
      }
      for (const note of plan?.notes ?? []) hooks.onNote(note);
      for (const question of plan?.questions ?? [])
        this.start(question.about, question, () => this.ask(question));
      for (const action of plan?.actions ?? []) this.start(objectKey(action), action, () => this.act(action));

      const isReading = Object.values(seen?.gaps ?? {}).some((gap) => !gap.lasting);
      if (this.underWay.size === 0 && (!plan || plan.verdict || !(wait || isReading || plan.unrequested)))
        break;
      hooks.onWaiting(this.pending());
      await this.notifier.wait((plan?.lookAgainAt ?? Infinity) - this.crew.now(), signal);
      // A burst of events makes one plan, and the more there is to plan, the longer a burst may be.
      const rest = Math.min(cost + this.crew.running * REST_PER_LOOP, LONGEST_REST);
      await (rest > 3 ? sleep(rest, signal) : new Promise(setImmediate));
    }
    this.crew.running--;
    if (signal.aborted) this.look(false);
    this.stopListening();
    if (this.fault) throw this.fault.error;
    await Promise.all((this.last.plan?.parting ?? []).map((action) => this.part(action)));
    return this.last;
  }

  /** The writes that have landed, in order. */
  made(): Action[] {
    return [...this.attempts.values()].flatMap(({ action, outcome }) => (outcome === 'done' ? action : []));
  }

  /** What the last plan waits for, writes that have had no answer among them. */
  pending(): Pending[] {
    const writes = (this.last.plan?.actions ?? []).filter(({ kind }) => kind !== 'Pod');
    const unanswered = writes.map((action) => ({
      object: refOf(action),
      why: `${action.verb}: ${this.crew.writer.lastFault(action) ?? 'the API server has not answered'}`,
    }));
    const asked = (this.last.plan?.questions ?? []).map(({ about }) => ({
      object: refOf(this.subject.name),
      why: about === 'head' ? 'asking its head for running jobs' : 'asking the API server',
    }));
    return [...asked, ...unanswered, ...(this.last.plan?.pending ?? [])];
  }

  private look(preview: boolean): Look {
    const { observer, request } = this.crew;
    const { seen, keys } = observer.observe(this.subject);
    this.stopListening();
    this.stopListening = observer.store.listen(keys, this.notifier.notify);
    if (seen) this.noticeOperator(seen);

    const now = this.crew.now();
    if (!preview && now > (this.headAnswerExpiresAt ?? Infinity)) {
      this.answers = { ...this.answers, head: undefined };
      this.headAnswerExpiresAt = Infinity;
    }
    const { attempts, answers, marks, state } = this;
    const { operatorSeenAt, deadline } = this.crew;
    const deselected = this.deselected || observer.hasLeft(this.subject);
    const memory = { attempts, answers, marks, state, deselected, deadline, operatorSeenAt };
    const plan = seen && planFor(seen, { request, memory, now, preview });
    if (plan && !preview) ({ marks: this.marks, state: this.state } = plan);
    this.planned = new Map(plan?.actions.map((action) => [action.key, action]));
    this.last = { seen, plan };
    return this.last;
  }

  /** Its clock is not ours, so only a change counts. */
  private noticeOperator(seen: Snapshot | Orphans): void {
    const wroteAt = operatorsLastWrite(seen);
    if (this.operatorWroteAt !== undefined && wroteAt > this.operatorWroteAt)
      this.crew.operatorSeenAt = this.crew.now();
    this.operatorWroteAt = Math.max(wroteAt, this.operatorWroteAt ?? 0);
  }

  private start(key: string, what: Action | Question, job: () => Promise<void>): void {
    if (this.underWay.has(key)) return;
    this.underWay.set(key, what);
    job()
      .catch((error: unknown) => (this.fault = { error }))
      .finally(() => {
        this.underWay.delete(key);
        this.notifier.notify();
      });
  }

  private async ask(question: Question): Promise<void> {
    const answer = await this.crew.inquiries.answer(question);
    if (question.about === 'head') this.headAnswerExpiresAt ??= this.crew.now() + HEAD_ANSWER_LIFETIME_MS;
    if (!this.crew.signal.aborted) this.answers = { ...this.answers, [question.about]: answer };
  }

  private async act(action: Action): Promise<void> {
    const attempt = await this.crew.writer.perform(action, this.crew.signal, () => {
      // While it waited its turn, a Pod may have appeared, or a head's answer grown old.
      if (action.kind !== 'Pod') this.look(false);
      return this.planned.get(action.key);
    });
    if (attempt) this.attempts.set(action.key, attempt);
  }

  private async part(action: Action): Promise<void> {
    const attempt = await withTimeout(PARTING, undefined, (signal) =>
      this.crew.writer.perform(action, signal),
    );
    if (attempt) this.attempts.set(action.key, attempt);
  }
}
