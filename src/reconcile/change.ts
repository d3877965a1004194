/** `suspend`, `resume` and `cleanup`: select the targets, confirm, and run one loop for each. */
import type { Api } from '../kube/api.ts';
import type { Note } from '../model/plan.ts';
import type { ChangeReport, Pending } from '../model/report.ts';
import type { Request, Targets } from '../model/request.ts';
import type { RayName } from '../model/snapshot.ts';
import { reportAbsent } from '../ray/report.ts';
import { span } from '../words.ts';
import { Scope, TimeoutError } from './async.ts';
import { withCronJobsJobs, withOrphans } from './cleanup-subjects.ts';
import { Inquiries } from './inquiries.ts';
import { type Crew, type Look, Loop, type LoopHooks } from './loop.ts';
import { Observer, type Subject } from './observer.ts';
import { changeReport, type Ending, freedBetween, heldIn, NOTHING, wouldFree } from './outcome.ts';
import { recordEvent } from './record-event.ts';
import { reportFor } from './reports.ts';
import { type Missing, select, type Selection, spansNamespaces } from './select.ts';
import { Writer } from './writer.ts';

export interface Progress {
  onStart(count: number): void;
  /** Without a target, the note concerns the whole command. */
  onNote(note: Note, target?: RayName): void;
  onWaiting(pending: readonly Pending[], target: RayName): void;
  onFinished(target: RayName): void;
}

export interface ChangeOptions {
  readonly dryRun?: 'client' | 'server';
  readonly timeout: number;
  readonly wait: boolean;
  readonly interrupt: AbortSignal;
  readonly progress: Progress;
  /** Shown what would be done, before anything is. It rejects to call everything off. */
  readonly confirm?: (previews: readonly ChangeReport[]) => Promise<void>;
}

/** How long Services may take to be listed before the suspension goes ahead without them. */
const SERVICE_GRACE = 500;
/** How long they and the Ingresses may take when the plan is to be confirmed. */
const PROMPT_GRACE_MS = 5000;
/** How often a server-side dry run is planned anew after a conflict. */
const DRY_RUN_TRIES = 5;

const NO_ENDING: Ending = { actions: [], pending: [], warnings: [], freed: NOTHING };

function missingReport({ name, message, absent }: Missing): ChangeReport {
  const report = { ...reportAbsent(name, message), phase: absent ? 'Absent' : 'Unknown' } as const;
  return changeReport(report, {}, { ...NO_ENDING, cut: { result: 'failed', message } });
}

class Change {
  private readonly scope: Scope;
  private readonly crew: Crew;

  constructor(
    private readonly api: Api,
    private readonly targets: Targets,
    private readonly request: Request,
    private readonly options: ChangeOptions,
  ) {
    this.scope = new Scope(options.interrupt);
    const { signal } = this.scope;
    const observer = new Observer(api, {
      watch: !options.dryRun,
      allNamespaces: spansNamespaces(targets),
      borrowers: request.verb === 'suspend' && (!request.force || request.ifIdle),
      finished: request.verb === 'cleanup' && request.finished,
    });
    const writer = new Writer(api, observer, options.dryRun === 'server');
    this.crew = {
      request,
      observer,
      writer,
      inquiries: new Inquiries(api, signal),
      signal,
      now: () => api.now(),
      deadline: Infinity,
      operatorSeenAt: 0,
      running: 0,
    };
  }

  async run(): Promise<ChangeReport[]> {
    const { timeout, dryRun, confirm, progress } = this.options;
    const startedAt = Date.now();
    this.scope.limit(
      timeout,
      `${this.api.server} did not answer within ${span(timeout)}; nothing was changed`,
    );
    const { subjects, missing, warnings } = await this.select();
    for (const text of warnings) progress.onNote({ level: 'warning', text });
    const loops = subjects.map((subject) => new Loop(subject, this.crew));
    const missed = missing.map(missingReport);
    if (dryRun) return [...(await Promise.all(loops.map((loop) => this.rehearse(loop)))), ...missed];

    const previews = confirm ? await Promise.all(loops.map((loop) => this.preview(loop))) : [];
    const left = timeout - (Date.now() - startedAt);
    if (confirm && previews.some(({ settled }) => !settled)) {
      this.scope.limit(Infinity);
      await confirm(previews.map(({ report }) => report));
    }
    this.scope.limit(left);
    this.crew.deadline = this.api.now() + (this.options.wait ? left : 0);
    progress.onStart(loops.length);
    // What was shown as needing nothing is left alone, whatever has become of it since.
    const reports = loops.map(async (loop, index) => {
      const settled = previews[index]?.settled ? previews[index] : undefined;
      for (const note of settled?.look.plan?.notes ?? [])
        if (note.level === 'warning') progress.onNote(note, loop.subject.name);
      const report = settled?.report ?? (await this.drive(loop));
      progress.onFinished(loop.subject.name);
      return report;
    });
    return [...(await Promise.all(reports)), ...missed];
  }

  close(): void {
    this.scope.end();
    this.crew.observer.close();
  }

  private async select(): Promise<Selection> {
    const { observer, inquiries, signal } = this.crew;
    const { request, targets, options } = this;
    if (!options.dryRun && request.verb !== 'cleanup') void inquiries.user();
    let selection = (await select(observer, targets, { signal, prefetch: true }))();
    if (request.verb === 'cleanup' && request.orphans)
      selection = await withOrphans(observer, targets, selection, signal);
    const grace = request.verb === 'suspend' && !options.dryRun ? SERVICE_GRACE : undefined;
    await observer.settle(selection.subjects, signal, grace);
    // What the user confirms should show what becomes of each Service.
    if (grace && options.confirm) await observer.awaitLists(['Service', 'Ingress'], PROMPT_GRACE_MS, signal);
    return request.verb === 'cleanup'
      ? {
          ...selection,
          subjects: withCronJobsJobs(observer, selection.subjects, request.named, this.api.now()),
        }
      : selection;
  }

  private async preview(loop: Loop): Promise<{ look: Look; settled: boolean; report: ChangeReport }> {
    const look = await loop.preview();
    this.crew.signal.throwIfAborted();
    const warnings = (look.plan?.notes ?? []).filter(({ level }) => level !== 'done').map(({ text }) => text);
    const ending = { ...NO_ENDING, actions: look.plan?.actions ?? [], warnings, freed: wouldFree(look) };
    return { look, settled: look.plan?.verdict !== undefined, report: await this.report(loop, look, ending) };
  }

  private async rehearse(loop: Loop): Promise<ChangeReport> {
    const { writer, signal } = this.crew;
    for (let tries = 1; ; tries++) {
      const { look, report } = await this.preview(loop);
      if (this.options.dryRun !== 'server') return report;
      const attempts = await Promise.all(
        (look.plan?.actions ?? []).map((action) => writer.perform(action, signal)),
      );
      const refusals = new Set(
        attempts.flatMap((attempt) => (attempt?.outcome === 'refused' ? attempt.message : [])),
      );
      if (refusals.size > 0) return { ...report, result: 'failed', message: [...refusals].join('; ') };
      if (attempts.every(Boolean)) return report;
      if (tries === DRY_RUN_TRIES)
        return { ...report, result: 'failed', message: 'the server did not check every step; try again' };
    }
  }

  private async drive(loop: Loop): Promise<ChangeReport> {
    const { observer, inquiries, request } = this.crew;
    const { progress, wait } = this.options;
    const { subject } = loop;
    const held = heldIn(observer.observe(subject).seen);
    const said = new Map<string, Note>();
    let event: Promise<void> | undefined;
    const hooks: LoopHooks = {
      onNote(note) {
        if (!said.has(note.key ?? note.text)) progress.onNote(note, subject.name);
        said.set(note.key ?? note.text, note);
      },
      onWaiting: (pending) => progress.onWaiting(pending, subject.name),
      onChanged: () => (event = recordEvent(this.api, subject, request, inquiries)),
    };
    const look = await loop.run(hooks, wait);
    look.plan?.notes.forEach(hooks.onNote);

    const actions = loop.made();
    const warnings = [...said.values()].filter(({ level }) => level === 'warning').map(({ text }) => text);
    const report = await this.report(loop, look, {
      actions,
      pending: loop.pending(),
      warnings,
      freed: NOTHING,
      cut: this.whyCut(look, loop.subject),
    });
    // A run that only changed or dropped the record leaves its Event too.
    await (event ?? (report.result === 'changed' && recordEvent(this.api, subject, request, inquiries)));
    return actions.length > 0 && request.verb !== 'resume'
      ? { ...report, freed: freedBetween(held, heldIn(look.seen), report) }
      : report;
  }

  private whyCut({ seen }: Look, subject: Subject): Ending['cut'] {
    const { signal } = this.crew;
    if (!seen) {
      const gap = subject.uid === undefined ? undefined : subject.feed.gap;
      if (gap)
        return {
          result: 'failed',
          message: `it left the selection or was deleted, and cannot be read: ${gap.message}`,
        };
      // For cleanup, an object that has gone is only the end of what there was to do.
      return this.request.verb === 'cleanup'
        ? undefined
        : { result: 'failed', message: 'it was deleted meanwhile' };
    }
    if (!signal.aborted) return undefined;
    return signal.reason instanceof TimeoutError
      ? { result: 'timed-out', message: `timed out after ${span(this.options.timeout)}` }
      : { result: 'failed', message: 'interrupted' };
  }

  private async report(loop: Loop, look: Look, ending: Ending): Promise<ChangeReport> {
    const { seen } = look;
    const report =
      seen && 'object' in seen
        ? await reportFor(
            seen,
            { connectionArgs: this.request.connectionArgs, now: this.api.now() },
            this.crew.inquiries,
            loop.attempts,
          )
        : reportAbsent(loop.subject.name, '', seen);
    return changeReport(report, look, ending);
  }
}

export async function change(
  api: Api,
  targets: Targets,
  request: Request,
  options: ChangeOptions,
): Promise<ChangeReport[]> {
  const run = new Change(api, targets, request, options);
  try {
    return await run.run();
  } finally {
    run.close();
  }
}
