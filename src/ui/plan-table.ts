/** What a changing verb would do, or did, as a table. */
import type { Action } from '../model/plan.ts';
import type { Holdings } from '../model/report.ts';
import type { ChangeResult } from '../model/results.ts';
import { adapterFor } from '../ray/kinds/index.ts';
import { refOf } from '../ray/state/metadata.ts';
import { totalHoldings } from '../ray/state/tree.ts';
import { plural } from '../util/format.ts';
import { amounts, hanging } from './lines.ts';
import { causeOf } from './reports.ts';
import { columnWidths, type Row, table } from './table.ts';
import type { ChangeView } from './view.ts';

const NOT_DONE: Partial<Record<ChangeResult['result'], string>> = {
  skipped: 'skip',
  refused: 'refuse',
  failed: 'fail',
};

const frees = (holdings: Holdings): string => amounts(holdings, ', ', 'LB') || '-';

const freedBy = (actions: readonly Action[]): string =>
  frees(totalHoldings(actions.flatMap((action) => action.frees ?? [])));

/** A row for each step. Unless `-o wide`, a target's Pods share one. */
function stepsOf(change: ChangeResult, view: ChangeView): Row[] {
  const pods = view.output === 'wide' ? [] : change.actions.filter(({ kind }) => kind === 'Pod');
  const rows = change.actions.flatMap((action) => {
    if (pods.length < 2 || action.kind !== 'Pod')
      return [[action.verb, refOf(action), freedBy([action]), action.why ?? '']];
    return action === pods[0]
      ? [[action.verb, plural(pods.length, 'Pod'), freedBy(pods), action.why ?? '']]
      : [];
  });
  const notDone = NOT_DONE[change.result];
  return notDone ? [...rows, [notDone, '-', '-', causeOf(change, view.render)]] : rows;
}

/** One row for the target: what it frees, and which addresses it gives up. */
function overviewOf(change: ChangeResult, view: ChangeView): Row[] {
  const notDone = NOT_DONE[change.result];
  if (notDone) return [[notDone, '-', causeOf(change, view.render)]];
  const losses = change.actions.flatMap(({ addressesLost }) =>
    addressesLost?.length ? `gives up ${addressesLost.join(', ')}` : [],
  );
  const would = change.actions.length > 0 ? view.verb : 'leave';
  return [
    [
      would,
      frees(change.freed),
      [...losses, ...change.warnings.map(view.render)].join('; ') || (would === 'leave' ? change.phase : ''),
    ],
  ];
}

/** The last column gives the reason, so it is never cut: where it does not fit, it moves to lines of its own. */
function layOut(rows: readonly Row[], width: number): string[] {
  const room = width - columnWidths(rows).reduce((used, each) => used + each + 2, 0);
  if (rows.every((row) => (row.at(-1)?.length ?? 0) <= room)) return table(rows, Infinity);
  return table(
    rows.map((row) => row.slice(0, -1)),
    Infinity,
  ).flatMap((line, index) => {
    const why = index > 0 && rows[index]?.at(-1);
    return why ? [line, ...hanging('    ', why, width)] : [line];
  });
}

export function stepTable(
  changes: readonly ChangeResult[],
  view: ChangeView,
  width: number,
  title = 'WOULD',
): string[] {
  const isOverview = title === 'WOULD' && !view.dryRun && view.verb !== 'cleanup';
  const scope = (namespace: string) => (view.allNamespaces ? [namespace] : []);
  const rows = changes.flatMap((change) =>
    (isOverview ? overviewOf : stepsOf)(change, view).map((row) => [
      ...scope(change.namespace),
      refOf(change),
      ...row,
    ]),
  );
  const titles = isOverview ? ['NAME', title, 'FREES', 'NOTE'] : ['OWNER', title, 'OBJECT', 'FREES', 'WHY'];
  return rows.length > 0 ? layOut([[...scope('NAMESPACE'), ...titles], ...rows], width) : [];
}

export function wouldFree(changes: readonly ChangeResult[]): string {
  const freed = amounts(totalHoldings(changes.map((change) => change.freed)), ' and ');
  return freed && ` Would free ${freed}.`;
}

/** What becomes of the logs, if the plan stops a Pod. */
export function fateOfLogs(changes: readonly ChangeResult[], { logDirectory }: ChangeView): string[] {
  const stopsPods = changes.some(
    ({ kind, pods, actions }) =>
      !adapterFor({ kind }).isSchedule &&
      pods.existing !== 0 &&
      actions.some(({ verb }) => verb === 'suspend' || verb === 'deactivate'),
  );
  if (!stopsPods) return [];
  return [
    logDirectory === undefined
      ? 'job logs will be lost with the Pods, unless --save-logs DIR saves them'
      : `job logs will first be saved under ${logDirectory}`,
  ];
}
