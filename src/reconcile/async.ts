/** Waiting: for a turn, for a signal, and never for ever. */
import { setMaxListeners } from 'node:events';
import { UserError } from '../errors.ts';

/** Timers cannot count further. */
const LONGEST_TIMER = 2 ** 31 - 1;

/** Doubles from 100 ms to 2 s. */
export const backoff = (failures: number): number => Math.min(100 * 2 ** (failures - 1), 2000);

/** Runs at most so many jobs at once, in the order given. */
export class Pool {
  private readonly waiting: (() => void)[] = [];

  constructor(private free: number) {}

  async run<T>(job: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await job();
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.free++;
    }
  }
}

/** Wakes a sleeper. A ring that comes before the sleep is not lost. */
export class Bell {
  private rung = false;
  private wake?: () => void;

  readonly ring = (): void => {
    this.rung = true;
    this.wake?.();
  };

  /** Returns at a ring, after the time, or when the signal is aborted. */
  async sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
    if (!this.rung && !signal.aborted) {
      const timer = setTimeout(this.ring, Math.min(Math.max(milliseconds, 0), LONGEST_TIMER));
      signal.addEventListener('abort', this.ring);
      await new Promise<void>((resolve) => (this.wake = resolve));
      signal.removeEventListener('abort', this.ring);
      clearTimeout(timer);
    }
    this.rung = false;
  }
}

/** Sleeps, but not past the signal. */
export const pause = (milliseconds: number, signal: AbortSignal): Promise<void> =>
  new Bell().sleep(milliseconds, signal);

/** Settles as the promise does, or rejects with the signal's reason. */
export function before<T>(signal: AbortSignal, promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export class TimeoutError extends UserError {}

/** A signal that follows its parent, and can be ended sooner: by hand, or after a time. */
export class Scope {
  private readonly controller = new AbortController();
  private timer?: NodeJS.Timeout;
  private readonly follow = (): void => this.end(this.parent?.reason);
  readonly signal = this.controller.signal;

  constructor(private readonly parent?: AbortSignal) {
    setMaxListeners(0, this.signal);
    if (parent?.aborted) this.follow();
    else parent?.addEventListener('abort', this.follow);
  }

  /** Replaces any earlier limit; `Infinity` lifts it. */
  limit(milliseconds: number, message = 'timed out'): this {
    clearTimeout(this.timer);
    if (milliseconds < LONGEST_TIMER && !this.signal.aborted) {
      this.timer = setTimeout(() => this.end(new TimeoutError(message)), milliseconds);
    }
    return this;
  }

  end(reason?: unknown): void {
    clearTimeout(this.timer);
    this.parent?.removeEventListener('abort', this.follow);
    this.controller.abort(reason);
  }
}

/** Runs a job that gets only so long. */
export async function within<T>(
  milliseconds: number,
  parent: AbortSignal | undefined,
  job: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const scope = new Scope(parent).limit(milliseconds, `no answer in ${milliseconds / 1000}s`);
  try {
    return await job(scope.signal);
  } finally {
    scope.end();
  }
}
