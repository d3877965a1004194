import { MAX_TIMER_MS } from '../util/duration.ts';

/** One try at a request: ended by its caller, by the client closing, or by its own clock. */
export class Attempt {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly aborted: Promise<never>;
  private timer: NodeJS.Timeout | undefined;
  private readonly follow = () => this.controller.abort(this.parents.find(({ aborted }) => aborted)?.reason);

  /** `AbortSignal.any` would do, but it leaks on a long-lived parent. */
  constructor(private readonly parents: readonly AbortSignal[]) {
    this.aborted = new Promise((_, reject) =>
      this.signal.addEventListener('abort', () => reject(this.signal.reason)),
    );
    this.aborted.catch(() => {});
    for (const parent of parents) parent.addEventListener('abort', this.follow);
    if (parents.some(({ aborted }) => aborted)) this.follow();
  }

  /** Replaces any earlier deadline. 0 sets none. */
  expireAfter(milliseconds: number, reason: () => Error): void {
    clearTimeout(this.timer);
    if (milliseconds === 0) return;
    this.timer = setTimeout(() => this.controller.abort(reason()), Math.min(milliseconds, MAX_TIMER_MS));
  }

  /** Stops waiting for work that is shared with other requests, and so cannot itself be ended. */
  race<T>(work: Promise<T>): Promise<T> {
    return Promise.race([this.aborted, work]);
  }

  /** Frees the timer and the listeners. An exchange that was left unread needs `cancel` first. */
  finish(): void {
    clearTimeout(this.timer);
    for (const parent of this.parents) parent.removeEventListener('abort', this.follow);
  }

  cancel(): void {
    this.controller.abort();
  }
}
