/** What a changing verb would do, or did, as a table; and asking before it does. */
import type { ActionReport, ChangeReport, Holdings } from '../model/report.ts';
import { refOf } from '../ray/meta.ts';
import { ExitCode, UserError } from '../util/errors.ts';
import { plural } from '../util/format.ts';
import type { ChangeView } from './change-view.ts';
import { amounts, hanging, print, total } from './lines.ts';
import { columnWidths, type Row, table, widthOf } from './table.ts';

const NOT_DONE: Partial<Record<ChangeReport['result'], string>> = {
  skipped: 'skip',
  refused: 'refuse',
  failed: 'fail',
};

const frees = (holdings: Holdings): string => amounts(holdings, ', ', 'LB') || '-';

const freedBy = (actions: readonly ActionReport[]): string =>
  frees(total(actions.flatMap((action) => action.frees ?? [])));

/** A row for each step. Unless `-o wide`, a target's Pods share one. */
function stepsOf(report: ChangeReport, view: ChangeView): Row[] {
  const pods = view.output === 'wide' ? [] : report.actions.filter(({ kind }) => kind === 'Pod');
  const rows = report.actions.flatMap((action) => {
    if (pods.length < 2 || action.kind !== 'Pod')
      return [[action.verb, refOf(action), freedBy([action]), action.why ?? '']];
    return action === pods[0]
      ? [[action.verb, plural(pods.length, 'Pod'), freedBy(pods), action.why ?? '']]
      : [];
  });
  const notDone = NOT_DONE[report.result];
  return notDone ? [...rows, [notDone, '-', '-', report.message]] : rows;
}

/** One row for the target: what it frees, and which addresses it gives up. */
function overviewOf(report: ChangeReport, view: ChangeView): Row[] {
  const notDone = NOT_DONE[report.result];
  if (notDone) return [[notDone, '-', report.message]];
  const losses = report.actions.flatMap(({ why }) => (why?.startsWith('gives up') ? why : []));
  const would = report.actions.length > 0 ? view.verb : 'leave';
  return [
    [
      would,
      frees(report.freed),
      [...losses, ...report.warnings].join('; ') || (would === 'leave' ? report.phase : ''),
    ],
  ];
}

/** The reason is what a user decides by, so where it does not fit it moves to lines of its own. */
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
  reports: readonly ChangeReport[],
  view: ChangeView,
  width: number,
  title = 'WOULD',
): string[] {
  const isOverview = title === 'WOULD' && !view.dryRun && view.verb !== 'cleanup';
  const scope = (namespace: string) => (view.allNamespaces ? [namespace] : []);
  const rows = reports.flatMap((report) =>
    (isOverview ? overviewOf : stepsOf)(report, view).map((row) => [
      ...scope(report.namespace),
      refOf(report),
      ...row,
    ]),
  );
  const titles = isOverview ? ['NAME', title, 'FREES', 'NOTE'] : ['OWNER', title, 'OBJECT', 'FREES', 'WHY'];
  return rows.length > 0 ? layOut([[...scope('NAMESPACE'), ...titles], ...rows], width) : [];
}

export function wouldFree(reports: readonly ChangeReport[]): string {
  const freed = amounts(total(reports.map((report) => report.freed)), ' and ');
  return freed && ` Would free ${freed}.`;
}

async function ask(question: string, interrupt: AbortSignal): Promise<string> {
  const { createInterface } = await import('node:readline');
  process.stderr.write(question);
  // The terminal edits the line itself, so Ctrl-C stays a signal.
  const lines = createInterface({ input: process.stdin, terminal: false, signal: interrupt });
  const answer = await new Promise<string | undefined>((resolve) =>
    lines.once('line', resolve).once('close', resolve),
  );
  lines.close();
  if (answer === undefined) process.stderr.write('\n');
  if (interrupt.aborted) throw new UserError('interrupted; nothing was changed', ExitCode.interrupted);
  return answer ?? '';
}

/** Shows the plan. If the user is to be asked, rejects unless the answer is yes. */
export async function confirm(
  previews: readonly ChangeReport[],
  view: ChangeView,
  interrupt: AbortSignal,
): Promise<void> {
  const { stderr, stdin } = process;
  const steps = stepTable(previews, view, widthOf(stderr));
  const releases = previews.some(({ actions }) => actions.some(({ verb }) => verb === 'release'));
  const caution = releases
    ? ['Only resume or cleanup restores a released Service; its address may be lost.']
    : [];
  print(stderr, [`Plan ${view.where}:${wouldFree(previews)}`, ...steps, ...caution]);
  if (!view.confirms) return;
  if (!stdin.isTTY)
    throw new UserError(
      'a selection must be confirmed, and there is no terminal; add --yes. Nothing was changed',
    );
  const answer = await ask('Go ahead? [y/N] ', interrupt);
  if (!/^y(es)?$/i.test(answer.trim()))
    throw new UserError('not confirmed; nothing was changed', ExitCode.failed);
}
