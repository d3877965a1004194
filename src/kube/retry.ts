import { UserError } from '../util/errors.ts';
import { UnsentError } from './channel.ts';
import { DialError } from './dial.ts';
import { ApiError } from './errors.ts';

export interface Failure {
  readonly error: Error;
  /** The answer's Retry-After header. */
  readonly retryAfter?: string;
}

/** Milliseconds before each retry after a passing fault. */
const QUICK_DELAYS = [100, 300, 900];
/** As many times as client-go comes back when asked to. */
const MOST_INVITED_RETRIES = 10;
const LONGEST_INVITED_DELAY = 60_000;

/** Decides whether one call is tried again, and when. */
export class RetryBudget {
  private quick = 0;
  private invited = 0;

  constructor(private readonly isRead: boolean) {}

  /** Milliseconds to wait before the next try, or undefined to give up. */
  spend({ error, retryAfter = '' }: Failure): number | undefined {
    if (!this.isRepeatable(error)) return undefined;
    if (!/^\d+$/.test(retryAfter)) return QUICK_DELAYS[this.quick++];
    if (this.invited++ >= MOST_INVITED_RETRIES) return undefined;
    return Math.min(Number(retryAfter) * 1000, LONGEST_INVITED_DELAY);
  }

  private isRepeatable(error: Error): boolean {
    if (error instanceof UnsentError) return true;
    if (error instanceof ApiError) return error.status === 429 || (this.isRead && error.status >= 500);
    // Wrong addresses, certificates and logins stay wrong; a connection that was cut may well hold next time.
    if (error instanceof DialError) return error.cause.code === 'ECONNRESET';
    return this.isRead && !(error instanceof UserError);
  }
}
