import { UserError } from '../../util/errors.ts';
import { ApiError } from '../errors.ts';
import { DialError } from './transport.ts';

/** The delay before each retry, when the server names none. */
const BACKOFF_MS = [100, 300, 900];
/** client-go follows Retry-After this many times. */
const MAX_RETRY_AFTER_COUNT = 10;
const MAX_RETRY_AFTER_MS = 60_000;

export const parseRetryAfter = (header = ''): number | undefined =>
  /^\d+$/.test(header) ? Math.min(Number(header) * 1000, MAX_RETRY_AFTER_MS) : undefined;

/** Decides whether one request is tried again, and when. client-node never retries. */
export class RetryBudget {
  private backoffCount = 0;
  private retryAfterCount = 0;

  constructor(private readonly isRead: boolean) {}

  /** Uses up one retry, or returns undefined to give up. */
  nextDelayMs(error: unknown): number | undefined {
    if (!this.isRetriable(error)) return undefined;
    const retryAfterMs = error instanceof ApiError ? error.retryAfterMs : undefined;
    if (retryAfterMs === undefined) return BACKOFF_MS[this.backoffCount++];
    return this.retryAfterCount++ < MAX_RETRY_AFTER_COUNT ? retryAfterMs : undefined;
  }

  private isRetriable(error: unknown): boolean {
    if (error instanceof ApiError) return error.status === 429 || (this.isRead && error.status >= 500);
    // A wrong address, certificate or login would fail again. A connection that was reset may not.
    if (error instanceof DialError) return error.cause.code === 'ECONNRESET';
    return this.isRead && !(error instanceof UserError);
  }
}
