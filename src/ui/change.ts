/** Printing what `suspend`, `resume` and `cleanup` did. What went wrong goes to stderr, in any format. */
import type { ChangeReport, Result } from '../model/report.ts';
import { plural, WAITING_FOR } from '../words.ts';
import { type ChangeView, labelOf } from './change-view.ts';
import { printDocument } from './document.ts';
import { amounts, findingLines, hanging, needsAttention, print, printNames, total } from './lines.ts';
import { ingressLabel, serviceState } from './status-detail.ts';
import { podCount } from './status-table.ts';
import { stepTable, wouldFree } from './steps.ts';
import { table, widthOf } from './table.ts';

const { stdout, stderr } = process;

const DONE = { suspend: 'suspended', resume: 'resumed', cleanup: 'cleaned up' };
const BEGUN = { suspend: 'suspending', resume: 'resuming', cleanup: 'being cleaned up' };
const MOST_PENDING = 8;

export const wentWrong = ({ result }: ChangeReport): boolean =>
  result === 'refused' || result === 'failed' || result === 'timed-out';

const isUnfinished = (report: ChangeReport): boolean => report.pending.length > 0;

/** In a fleet, this is also where a given-up address is said. */
function remaining({ services, suspension, kind }: ChangeReport, isMany: boolean): string[] {
  const left = services.filter(({ state }) => state !== 'deleted');
  if (!suspension || kind === 'RayCronJob' || left.length === 0) return [];
  const names = left.map((service) => {
    const isSaid = service.state === 'failed' || (service.state === 'released' && !isMany);
    const told = isSaid ? service.state : serviceState(service);
    return `${service.name} (${told.replace(/ \((.*)\)$/, ': $1')})`;
  });
  return [
    `${plural(left.length, 'Service')} ${left.length === 1 ? 'remains' : 'remain'}: ${names.join(', ')}`,
  ];
}

function ingressesLeft({ ingresses, suspension }: ChangeReport): string[] {
  if (!suspension || ingresses.length === 0) return [];
  const [noun, verb] = ingresses.length === 1 ? ['Ingress', 'remains'] : ['Ingresses', 'remain'];
  return [
    `${ingresses.length} ${noun} ${verb}, and may cost money: ${ingresses.map(ingressLabel).join(', ')}`,
  ];
}

function standing(report: ChangeReport): string {
  const { phase, message, pods, kind } = report;
  const isUp = (phase === 'Ready' || phase === 'Running') && pods.desired > 0;
  const said = phase === 'Suspended' && kind !== 'RayCronJob' ? '' : message;
  return [phase, isUp && `${podCount(report)} Pods`, said].filter(Boolean).join(', ');
}

function outcomeLine(report: ChangeReport, view: ChangeView): string {
  const label = labelOf(report, view);
  const { result, message, kind } = report;
  if (result === 'skipped') return `${label} skipped: ${message}`;
  if (isUnfinished(report))
    return `${label} ${BEGUN[view.verb]}; not waiting for ${report.pending[0]?.object}`;
  if (result === 'unchanged') return `${label} unchanged: ${standing(report)}`;
  const freed = amounts(report.freed);
  const detail =
    view.verb === 'resume' ? standing(report) : freed ? `freed ${freed}` : kind === 'RayCronJob' && message;
  return `${label} ${DONE[view.verb]}${detail ? `: ${detail}` : ''}`;
}

/** The record is still there because the resume is unfinished, which is no cause. */
function whyNotStarted(report: ChangeReport, view: ChangeView): string[] {
  const causes = report.findings.filter(
    (finding) => needsAttention(finding) && finding.id !== 'stale-record',
  );
  const lines = causes.flatMap((finding) => findingLines(finding, widthOf(stderr) - 2));
  return (lines.length > 0 ? lines : [`To see why: ${view.status(report)}`]).map((line) => `  ${line}`);
}

function troubleLines(report: ChangeReport, view: ChangeView): string[] {
  const label = labelOf(report, view);
  const { result, message, pending } = report;
  if (!isUnfinished(report)) {
    return [
      report.createdAt === null && report.actions.length === 0
        ? `error: ${message}`
        : `error: ${label} ${result}: ${message}`,
    ];
  }
  // The message ends with what was waited for, which gets lines of its own here.
  const [cause] = message.split(WAITING_FOR, 1);
  const held = view.verb !== 'resume' && amounts(report);
  const rows = pending.slice(0, MOST_PENDING).map(({ object, why }) => [`  ${object}`, why]);
  return [
    `error: ${label}${result === 'timed-out' ? '' : ':'} ${cause}${held ? `; still holds ${held}` : ''}`,
    ...table(rows, Infinity),
    ...(pending.length > MOST_PENDING ? [`  and ${pending.length - MOST_PENDING} more`] : []),
    ...(view.verb === 'resume' && result === 'timed-out' ? whyNotStarted(report, view) : []),
  ];
}

function howToFinish(reports: readonly ChangeReport[], view: ChangeView): string[] {
  const unfinished = reports.filter(isUnfinished);
  const [first] = unfinished;
  if (!first) return [];
  if (view.selection || unfinished.length > 1)
    return ['What was requested stays requested. To finish, run the same command again.'];
  const stays = view.verb === 'suspend' && first.suspension ? 'The suspension stays requested. ' : '';
  return [`${stays}To finish: ${view.again(first)}`];
}

function summary(reports: readonly ChangeReport[], view: ChangeView): string {
  const begun = reports.filter((report) => !wentWrong(report) && isUnfinished(report));
  const ended = reports.filter((report) => !begun.includes(report));
  const words: Record<Result, string> = {
    changed: DONE[view.verb],
    unchanged: 'unchanged',
    skipped: 'skipped',
    refused: 'refused',
    failed: 'failed',
    'timed-out': 'timed out',
  };
  const counts = Object.entries(words).map(
    ([result, word]) => [ended.filter((each) => each.result === result).length, word] as const,
  );
  const parts = [[begun.length, BEGUN[view.verb]] as const, ...counts].flatMap(([count, word]) =>
    count > 0 ? `${count} ${word}` : [],
  );
  const freed = amounts(total(reports.map((report) => report.freed)), ' and ');
  return `${parts.join(', ')}${freed && `; freed ${freed}`}`;
}

function outcomeLines(reports: readonly ChangeReport[], view: ChangeView): string[] {
  // A cleanup looks at everything, and most of it is fine.
  const sweeps = view.verb === 'cleanup' && view.selection;
  const worthALine = reports.filter(
    (report) => !(sweeps && report.result === 'unchanged' && !isUnfinished(report)),
  );
  if (sweeps && worthALine.length === 0) return [`Nothing to clean up ${view.where}.`];
  const isMany = view.selection || reports.length > 1;
  const lines = worthALine.flatMap((report) => {
    const wasDown =
      view.verb !== 'resume' &&
      !isUnfinished(report) &&
      report.result !== 'skipped' &&
      report.result !== 'refused';
    const account = wasDown ? [...remaining(report, isMany), ...ingressesLeft(report)] : [];
    return wentWrong(report)
      ? account.filter(() => !isMany)
      : [outcomeLine(report, view), ...account.map((line) => (isMany ? `  ${line}` : line))];
  });
  const steps =
    view.output === 'wide'
      ? stepTable(
          reports.filter(({ actions }) => actions.length > 0),
          view,
          widthOf(stdout),
          'DID',
        )
      : [];
  return [...steps, ...lines, ...(isMany && reports.length > 0 ? [summary(reports, view)] : [])];
}

function dryRunLines(reports: readonly ChangeReport[], view: ChangeView): string[] {
  const idle = view.selection ? [] : reports.filter(({ result }) => result === 'unchanged');
  return [
    ...stepTable(reports, view, widthOf(stdout)),
    ...idle.map((report) => outcomeLine(report, view)),
    `${view.dryRun === 'server' ? 'Server dry run' : 'Dry run'}: nothing changed.${wouldFree(reports)}`,
  ];
}

export async function printChange(reports: readonly ChangeReport[], view: ChangeView): Promise<void> {
  const { output, dryRun } = view;
  if (dryRun) {
    print(
      stderr,
      reports.flatMap((report) =>
        report.warnings.flatMap((text) =>
          hanging(
            'warning: ',
            `${labelOf(report, view)}: ${text}`,
            text.includes('kubectl ') ? Infinity : widthOf(stderr),
          ),
        ),
      ),
    );
  }
  if (reports.length === 0 && view.verb !== 'cleanup')
    print(stderr, [`Nothing to ${view.verb} ${view.where}.`]);
  print(
    stderr,
    reports.filter(wentWrong).flatMap((report) => troubleLines(report, view)),
  );

  if (output === 'json' || output === 'yaml') await printDocument(reports, output);
  else if (output === 'name')
    printNames(
      reports.filter(
        ({ result }) => result === 'changed' || (result === 'unchanged' && view.verb !== 'cleanup'),
      ),
    );
  else print(stdout, dryRun ? dryRunLines(reports, view) : outcomeLines(reports, view));
  print(stderr, howToFinish(reports, view));
}
