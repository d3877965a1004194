/** Printing what a changing verb did. What went wrong goes to stderr, in any format. */
import type { ChangeResult } from '../model/results.ts';
import { printDocument } from './document.ts';
import { enforcementLines, withoutPolicyLines } from './enforce.ts';
import { amounts, hanging, print, printNames } from './lines.ts';
import { fateOfLogs, stepTable, wouldFree } from './plan-table.ts';
import { causeOf, toChangeReport } from './reports.ts';
import {
  BEGUN,
  DONE,
  ingressesLeft,
  isUnfinished,
  servicesLeft,
  submittersLeft,
  summary,
  takesDown,
  wentWrong,
} from './results.ts';
import { podCount, timeUntil } from './status-table.ts';
import { holdsCommand } from './suggestions.ts';
import { widthOf } from './table.ts';
import { howToFinish, troubleLines } from './trouble.ts';
import { type ChangeView, targetLabel } from './view.ts';

const { stdout, stderr } = process;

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
  if (view.verb === 'keep') {
    const left = change.keptUntil ? ` (${timeUntil(change.keptUntil, view.now())})` : '';
    return `${label} ${result === 'unchanged' ? 'unchanged: ' : ''}${causeOf(change, view.render)}${left}`;
  }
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
      takesDown(change, view) &&
      !isUnfinished(change) &&
      change.result !== 'skipped' &&
      change.result !== 'refused';
    const account = wasDown ? [...servicesLeft(change, isMany), ...ingressesLeft(change)] : [];
    return wentWrong(change)
      ? account.filter(() => !isMany)
      : [outcomeLine(change, view), ...account.map((line) => (isMany ? `  ${line}` : line))];
  });
  return [...lines, ...(isMany && changes.length > 0 ? [summary(changes, view)] : [])];
}

function doneLines(changes: readonly ChangeResult[], view: ChangeView): string[] {
  const withSteps = changes.filter(({ actions }) => view.output === 'wide' && actions.length > 0);
  const results = (view.verb === 'enforce' ? enforcementLines : outcomeLines)(changes, view);
  return [
    ...stepTable(withSteps, view, widthOf(stdout), 'DID'),
    ...results,
    ...submittersLeft(changes, view),
  ];
}

function dryRunLines(changes: readonly ChangeResult[], view: ChangeView): string[] {
  const idle =
    view.selection || view.verb === 'enforce' ? [] : changes.filter(({ result }) => result === 'unchanged');
  return [
    ...stepTable(changes, view, widthOf(stdout)),
    ...idle.map((change) => outcomeLine(change, view)),
    ...withoutPolicyLines(changes, view),
    ...submittersLeft(changes, view),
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
        ({ result }) =>
          result === 'changed' ||
          (result === 'unchanged' && view.verb !== 'cleanup' && view.verb !== 'enforce'),
      ),
    );
  else print(stdout, dryRun ? dryRunLines(changes, view) : doneLines(changes, view));
  print(stderr, howToFinish(changes, view));
}
