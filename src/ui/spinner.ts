import type { Ora } from 'ora';
import { print } from './lines.ts';
import { widthOf } from './table.ts';
import { printable, truncate } from './text.ts';

const { stderr } = process;

/** A command that ends sooner than this never loads or shows a spinner. */
const SPINNER_DELAY_MS = 200;

/** A line on stderr that says what is going on, if that is a terminal. */
export class Spinner {
  /** The one that is on the terminal. */
  private static current?: Spinner;
  private ora?: Ora;
  private timer?: NodeJS.Timeout;

  constructor(private readonly describe: () => string) {
    stderr.on('resize', () => {
      if (stderr.columns) return;
      this.ora?.stop();
      this.ora = undefined;
    });
  }

  start(): void {
    if (!stderr.isTTY || process.env.TERM === 'dumb' || this.timer) return;
    const timer = setInterval(() => void this.draw(timer), SPINNER_DELAY_MS);
    this.timer = timer;
    Spinner.current = this;
  }

  stop(): void {
    clearInterval(this.timer);
    this.ora?.stop();
    this.timer = this.ora = undefined;
  }

  /** Prints a line that stays above the spinner. */
  static say(line: string): void {
    Spinner.current?.ora?.clear();
    print(stderr, [line]);
  }

  private async draw(timer: NodeJS.Timeout): Promise<void> {
    const { default: ora } = await import('ora');
    // At 0 columns, as some CI runners report, ora would erase lines for ever.
    if (this.timer !== timer || !stderr.columns) return;
    // Left to itself, ora takes over standard input, and Ctrl-C with it.
    this.ora ??= ora({
      stream: stderr,
      discardStdin: false,
      color: process.env.NO_COLOR ? false : 'cyan',
    }).start();
    this.ora.text = truncate(printable(this.describe()), widthOf(stderr) - 3);
  }
}
