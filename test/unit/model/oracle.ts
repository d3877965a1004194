/** What a policy should do, from what really happened. It reads neither the plugin's record nor its code. */
import { type Calendar, type Hours, MINUTE } from './calendar.ts';

export interface Rules {
  readonly idleMinutes?: number;
  readonly hours?: Hours;
}

export type Due = 'suspend' | 'resume' | undefined;

export class Oracle {
  /** Undefined while the cluster is meant to run. */
  suspendedBy?: 'policy' | 'person';
  /** Whether the person's suspension was the policy's at first. */
  wasTakenOver = false;
  /** The later of its last start and the end of its last work. */
  idleSince = 0;
  isBusy = false;
  isUnknown = false;
  keptUntil = 0;

  #wasClosedSinceSuspension = false;

  constructor(
    private readonly rules: Rules,
    private readonly calendar: Calendar,
  ) {}

  /** To be called at every step, so that no closed time goes unseen. */
  observe(now: number): void {
    this.#wasClosedSinceSuspension =
      this.suspendedBy === 'policy' && (this.#wasClosedSinceSuspension || !this.isOpen(now));
  }

  isOpen(now: number): boolean {
    return !this.rules.hours || this.calendar.isOpen(this.rules.hours, now);
  }

  protection(now: number): 'busy' | 'unknown' | 'kept' | undefined {
    if (this.isBusy) return 'busy';
    if (this.isUnknown) return 'unknown';
    return this.keptUntil > now ? 'kept' : undefined;
  }

  /** Whether it would be suspended, if nothing protected it. */
  isOverdue(now: number): boolean {
    const allowedMinutes = Math.min(this.rules.idleMinutes ?? Infinity, this.isOpen(now) ? Infinity : 15);
    return !this.suspendedBy && now - this.idleSince >= allowedMinutes * MINUTE;
  }

  due(now: number): Due {
    if (this.isOverdue(now)) return this.protection(now) ? undefined : 'suspend';
    return this.suspendedBy === 'policy' && this.#wasClosedSinceSuspension && this.isOpen(now)
      ? 'resume'
      : undefined;
  }
}
