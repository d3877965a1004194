/** What a changing verb says on stderr while it works. */
import type { Ora } from 'ora';
import type { Note } from '../model/plan.ts';
import type { Pending } from '../model/report.ts';
import type { Progress } from '../model/results.ts';
import type { RayName } from '../model/snapshot.ts';
import { humanDuration, plural } from '../util/format.ts';
import { print } from './lines.ts';
import { widthOf } from './table.ts';
import { printable, truncate } from './text.ts';
import { type ChangeView, targetLabel } from './view.ts';

const { stderr } = process;

/** A command that ends sooner than this never loads or shows a spinner. */
const SPINNER_DELAY_MS = 200;

const PREFIXES: Record<Note['level'], string> = { done: '✔ ', note: 'note: ', warning: 'warning: ' };
const DOING = { suspend: 'Suspending', resume: 'Resuming', cleanup: 'Checking' };

export class ProgressLine implements Progress {
  private spinner?: Ora;
  private timer?: NodeJS.Timeout;
  private startedAt = Date.now();
  private count = 0;
  private finished = 0;
  private readonly waits = new Map<RayName, readonly Pending[]>();
  /** In a fleet, a note that many targets share is said once, at the end. */
  private readonly notes = new Map<string, RayName[]>();

  constructor(private readonly view: ChangeView) {
    stderr.on('resize', () => {
      if (stderr.columns) return;
      this.spinner?.stop();
      this.spinner = undefined;
    });
  }

  /** Starts the spinner, if there is a terminal for it. */
  start(): void {
    if (!stderr.isTTY || process.env.TERM === 'dumb' || this.timer) return;
    const timer = setInterval(() => void this.spin(timer), SPINNER_DELAY_MS);
    this.timer = timer;
  }

  stop(): void {
    clearInterval(this.timer);
    this.spinner?.stop();
    this.timer = this.spinner = undefined;
    for (const [text, targets] of this.notes) {
      const who =
        targets.length === 1 && targets[0]
          ? targetLabel(targets[0], this.view)
          : plural(targets.length, 'object');
      print(stderr, [`note: ${who}: ${text}`]);
    }
    this.notes.clear();
  }

  onStart(count: number): void {
    const { view } = this;
    this.count = count;
    this.startedAt = Date.now();
    if (view.selection && view.verb !== 'cleanup' && !view.confirms && count > 0) {
      this.say(`${DOING[view.verb]} ${plural(count, 'object')} ${view.where}`);
    }
    this.start();
  }

  onNote({ level, text: content, isNews }: Note, target?: RayName): void {
    const text = this.view.render(content);
    if (!target || (this.count === 1 && !this.view.selection)) this.say(PREFIXES[level] + text);
    else if (level === 'warning' || isNews)
      this.say(`${PREFIXES[level]}${targetLabel(target, this.view)}: ${text}`);
    else if (level === 'note') this.notes.set(text, [...(this.notes.get(text) ?? []), target]);
  }

  onWaiting(pending: readonly Pending[], target: RayName): void {
    this.waits.set(target, pending);
  }

  onFinished(target: RayName): void {
    this.waits.delete(target);
    this.finished++;
  }

  private say(line: string): void {
    this.spinner?.clear();
    print(stderr, [line]);
  }

  private async spin(timer: NodeJS.Timeout): Promise<void> {
    const { default: ora } = await import('ora');
    // At 0 columns, as some CI runners report, ora would erase lines for ever.
    if (this.timer !== timer || !stderr.columns) return;
    // Left to itself, ora takes over standard input, and Ctrl-C with it.
    this.spinner ??= ora({
      stream: stderr,
      discardStdin: false,
      color: process.env.NO_COLOR ? false : 'cyan',
    }).start();
    const fleet = this.count > 1 ? `${this.finished} of ${this.count} done, ` : '';
    const [first, ...others] = [...this.waits.values()].flat();
    const wait = first ? `${first.object}: ${first.why}` : 'reading the cluster';
    const text = `${fleet}${humanDuration(Date.now() - this.startedAt)}: ${printable(wait)}${others.length > 0 ? ` (+${others.length})` : ''}`;
    this.spinner.text = truncate(text, widthOf(stderr) - 3);
  }
}
