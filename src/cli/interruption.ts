import { ExitCode, UserError } from '../util/errors.ts';

/** How long an interrupted command has to say how to finish, in milliseconds. */
const GRACE = 2000;

/** Turns SIGINT and SIGTERM into an abort, and into an exit if that is not heeded. */
export class Interruption {
  private readonly controller = new AbortController();
  private heeded = false;

  constructor() {
    process.on('SIGINT', () => this.interrupt()).on('SIGTERM', () => this.interrupt());
  }

  /** Until this is asked for, an interruption ends the process at once. */
  get signal(): AbortSignal {
    this.heeded = true;
    return this.controller.signal;
  }

  get happened(): boolean {
    return this.controller.signal.aborted;
  }

  private interrupt(): void {
    if (this.happened || !this.heeded) process.exit(ExitCode.interrupted);
    setTimeout(() => process.exit(ExitCode.interrupted), GRACE);
    this.controller.abort(new UserError('interrupted', ExitCode.interrupted));
  }
}
