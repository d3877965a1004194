/** Printing what `suspend`, `resume` and `cleanup` did. What went wrong goes to stderr, in any format. */
import type { Result } from '../model/report.ts';
import type { ChangeResult } from '../model/results.ts';
import { kubectlRay } from '../ray/messages/suggestions.ts';
import { totalHoldings } from '../ray/state/tree.ts';
import { remain } from '../util/format.ts';
import { printDocument } from './document.ts';
import { amounts, findingLines, hanging, needsAttention, print, printNames, serviceState } from './lines.ts';
import { fateOfLogs, stepTable, wouldFree } from './plan-table.ts';
import { causeOf, toChangeReport } from './reports.ts';
import { ingressLabel } from './status-detail.ts';
import { podCount } from './status-table.ts';
import { flagArgs, holdsCommand } from './suggestions.ts';
import { table, widthOf } from './table.ts';
import { type ChangeView, targetLabel } from './view.ts';
import { waysPast, workLines } from './work.ts';

const { stdout, stderr } = process;

const DONE = { suspend: 'suspended', resume: 'resumed', cleanup: 'cleaned up' };
const BEGUN = { suspend: 'suspending', resume: 'resuming', cleanup: 'being cleaned up' };
const MAX_PENDING_SHOWN = 8;

export const wentWrong = ({ result }: ChangeResult): boolean =>
  result === 'refused' || result === 'failed' || result === 'timed-out';

const isUnfinished = (change: ChangeResult): boolean => change.pending.length > 0;

/** One target's progress and errors have said why a Service failed, and what a released one was. */
function servicesLeft({ remainingServices }: ChangeResult, isMany: boolean): string[] {
  const names = remainingServices.map((service) => {
    const isSaid = service.state === 'failed' || (service.state === 'released' && !isMany);
    return `${service.name} (${isSaid ? service.state : serviceState(service, true)})`;
  });
  return names.length > 0 ? [`${remain(names.length, 'Service')}: ${names.join(', ')}`] : [];
}

function ingressesLeft({ ingresses, suspension }: ChangeResult): string[] {
  if (!suspension || ingresses.length === 0) return [];
  return [
    `${remain(ingresses.length, 'Ingress')}, and may cost money: ${ingresses.map(ingressLabel).join(', ')}`,
  ];
}

function currentState(change: ChangeResult, view: ChangeView): string {
  const { phase, pods } = change;
  const isUp = (phase === 'Ready' || phase === 'Running') && pods.desired > 0;
  return [phase, isUp && `${podCount(change)} Pods`, causeOf(change, view.render)].filter(Boolean).join(', ');
}

function outcomeLine(change: ChangeResult, view: ChangeView): string {
  const label = targetLabel(change, view);
  const { result, message, phase } = change;
  if (result === 'skipped') return `${label} skipped: ${causeOf(change, view.render)}`;
  if (isUnfinished(change))
    return `${label} ${BEGUN[view.verb]}; not waiting for ${change.pending[0]?.object}`;
  if (result === 'unchanged') return `${label} unchanged: ${currentState(change, view)}`;
  const freed = amounts(change.freed);
  const detail =
    view.verb === 'resume'
      ? currentState(change, view)
      : freed
        ? `freed ${freed}`
        : phase === 'Suspended' && message;
  return `${label} ${DONE[view.verb]}${detail ? `: ${detail}` : ''}`;
}

/** Why a resume timed out. `stale-record` is left out, since it is an effect of that and not a cause. */
function whyNotStarted(change: ChangeResult, view: ChangeView): string[] {
  const causes = change.findings.filter(
    (finding) => needsAttention(finding) && finding.id !== 'stale-record',
  );
  const lines = causes.flatMap((finding) => findingLines(finding, widthOf(stderr) - 2, view.render));
  return (lines.length > 0 ? lines : [`To see why: ${view.render(kubectlRay('status', change))}`]).map(
    (line) => `  ${line}`,
  );
}

function troubleLines(change: ChangeResult, view: ChangeView): string[] {
  const label = targetLabel(change, view);
  const { result, pending } = change;
  const cause = causeOf(change, view.render);
  if (change.inUse) {
    const heading = `error: ${label} refused: it is in use, and this would be lost:`;
    return [heading, ...workLines(change.inUse.work, view.now()), waysPast(change.inUse, view.ignore)];
  }
  const wasNotFound = change.createdAt === null && change.actions.length === 0;
  if (!isUnfinished(change)) return [wasNotFound ? `error: ${cause}` : `error: ${label} ${result}: ${cause}`];
  const held = view.verb !== 'resume' && amounts(change);
  const rows = pending.slice(0, MAX_PENDING_SHOWN).map(({ object, why }) => [`  ${object}`, why]);
  return [
    `error: ${label}${result === 'timed-out' ? '' : ':'} ${cause}${held ? `; still holds ${held}` : ''}`,
    ...table(rows, Infinity),
    ...(pending.length > MAX_PENDING_SHOWN ? [`  and ${pending.length - MAX_PENDING_SHOWN} more`] : []),
    ...(view.verb === 'resume' && result === 'timed-out' ? whyNotStarted(change, view) : []),
  ];
}

function howToFinish(changes: readonly ChangeResult[], view: ChangeView): string[] {
  const unfinished = changes.filter(isUnfinished);
  const [first] = unfinished;
  if (!first) return [];
  if (view.repeatedFlags['when-idle'] && unfinished.every(({ suspension }) => !suspension))
    return [
      `${unfinished.length > 1 ? 'They are' : 'It is'} left running. To wait again, run the same command.`,
    ];
  if (view.selection || unfinished.length > 1)
    return ['What was requested stays requested. To finish, run the same command again.'];
  const stays = view.verb === 'suspend' && first.suspension ? 'The suspension stays requested. ' : '';
  return [`${stays}To finish: ${view.render(kubectlRay(view.verb, first, ...flagArgs(view.repeatedFlags)))}`];
}

function summary(changes: readonly ChangeResult[], view: ChangeView): string {
  const begun = changes.filter((change) => !wentWrong(change) && isUnfinished(change));
  const ended = changes.filter((change) => !begun.includes(change));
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
  const freed = amounts(totalHoldings(changes.map((change) => change.freed)), ' and ');
  return `${parts.join(', ')}${freed && `; freed ${freed}`}`;
}

function outcomeLines(changes: readonly ChangeResult[], view: ChangeView): string[] {
  // A cleanup of a selection lists only the objects that needed something.
  const sweeps = view.verb === 'cleanup' && view.selection;
  const worthALine = changes.filter(
    (change) => !(sweeps && change.result === 'unchanged' && !isUnfinished(change)),
  );
  if (sweeps && worthALine.length === 0) return [`Nothing to clean up ${view.where}.`];
  const isMany = view.selection || changes.length > 1;
  const lines = worthALine.flatMap((change) => {
    const wasDown =
      view.verb !== 'resume' &&
      !isUnfinished(change) &&
      change.result !== 'skipped' &&
      change.result !== 'refused';
    const account = wasDown ? [...servicesLeft(change, isMany), ...ingressesLeft(change)] : [];
    return wentWrong(change)
      ? account.filter(() => !isMany)
      : [outcomeLine(change, view), ...account.map((line) => (isMany ? `  ${line}` : line))];
  });
  const steps =
    view.output === 'wide'
      ? stepTable(
          changes.filter(({ actions }) => actions.length > 0),
          view,
          widthOf(stdout),
          'DID',
        )
      : [];
  return [...steps, ...lines, ...(isMany && changes.length > 0 ? [summary(changes, view)] : [])];
}

function dryRunLines(changes: readonly ChangeResult[], view: ChangeView): string[] {
  const idle = view.selection ? [] : changes.filter(({ result }) => result === 'unchanged');
  return [
    ...stepTable(changes, view, widthOf(stdout)),
    ...idle.map((change) => outcomeLine(change, view)),
    `${view.dryRun === 'server' ? 'Server dry run' : 'Dry run'}: nothing changed.${wouldFree(changes)}`,
  ];
}

/** A dry run has no progress in which to show them. One that holds a command stays one line, to be pasted. */
const warningLines = (change: ChangeResult, view: ChangeView): string[] =>
  change.warnings.flatMap((text) => {
    const width = holdsCommand(text) ? Infinity : widthOf(stderr);
    return hanging('warning: ', `${targetLabel(change, view)}: ${view.render(text)}`, width);
  });

export async function printChange(changes: readonly ChangeResult[], view: ChangeView): Promise<void> {
  const { output, dryRun } = view;
  if (dryRun)
    print(stderr, [
      ...changes.flatMap((change) => warningLines(change, view)),
      ...fateOfLogs(changes, view).map((line) => `note: ${line}`),
    ]);
  if (changes.length === 0 && view.verb !== 'cleanup')
    print(stderr, [`Nothing to ${view.verb} ${view.where}.`]);
  print(
    stderr,
    changes.filter(wentWrong).flatMap((change) => troubleLines(change, view)),
  );

  if (output === 'json' || output === 'yaml')
    await printDocument(
      changes.map((change) => toChangeReport(change, view.render)),
      output,
    );
  else if (output === 'name')
    printNames(
      changes.filter(
        ({ result }) => result === 'changed' || (result === 'unchanged' && view.verb !== 'cleanup'),
      ),
    );
  else print(stdout, dryRun ? dryRunLines(changes, view) : outcomeLines(changes, view));
  print(stderr, howToFinish(changes, view));
}
