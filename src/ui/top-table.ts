/** The tables of `top`. `?` is what is not known, and `-` what does not apply. */
import type { GroupReport } from '../model/report.ts';
import type { TargetStatus } from '../model/results.ts';
import { refOf } from '../ray/state/metadata.ts';
import { DEFAULT_KIND } from '../ray/state/names.ts';
import { labelValue, type Usage } from '../ray/usage.ts';
import { plural } from '../util/format.ts';
import { byModel, countOf } from './accelerators.ts';
import { labelTitle, since } from './status-table.ts';
import { type Row, table, tableWidth } from './table.ts';
import { truncate } from './text.ts';
import type { TopView } from './view.ts';

/** Room for `placement-group`, or for `unknown:` and the start of a cause. */
const MIN_ACTIVITY_WIDTH = 16;

export const costCell = (cost: number | null): string => cost?.toFixed(2) ?? '?';

const hoursCell = (hours: number | null): string =>
  hours === null ? '?' : hours > 0 && hours < 1 ? '<1' : hours.toFixed(0);

function activityCell({ activity, phase, keptUntil }: TargetStatus, now: number): string {
  if (!activity) return phase.toLowerCase();
  if (activity.state === 'idle') return `idle ${since(activity.since, now)}${keptUntil ? ', kept' : ''}`;
  const [first, ...others] = activity.work;
  if (!first) return `unknown: ${activity.message}`;
  const age = since(first.startedAt, now);
  const doing = first.kind === 'serve' ? 'serving' : first.kind + (age ? ` for ${age}` : '');
  return doing + (others.length > 0 ? ` (+${others.length})` : '');
}

/** An object without accelerators shows what it holds instead. */
function holdsCell({ accelerators, status: { cpus, loadBalancers } }: Usage): string {
  if (!accelerators) return '?';
  if (accelerators.length > 0) return accelerators.map(byModel).join(', ');
  return (
    [cpus && plural(cpus, 'CPU'), loadBalancers && plural(loadBalancers, 'LB')].filter(Boolean).join(', ') ||
    '-'
  );
}

/** What is given up to fit the terminal. */
interface Cuts {
  readonly kinds?: boolean;
  readonly reserved?: boolean;
}

type Column<T> = readonly [title: string, cell: (item: T) => string];

function rowsOf<T>(items: readonly T[], wanted: readonly (Column<T> | false)[]): Row[] {
  const columns = wanted.filter((column) => column !== false);
  return [columns.map(([title]) => title), ...items.map((item) => columns.map(([, cell]) => cell(item)))];
}

function usageRows(usages: readonly Usage[], view: TopView, cuts: Cuts, activityWidth: number): Row[] {
  const now = view.now();
  const ifAny = (cell: (usage: Usage) => string) => (usage: Usage) =>
    usage.accelerators?.length === 0 ? '-' : cell(usage);
  return rowsOf(usages, [
    view.allNamespaces && ['NAMESPACE', ({ status }) => status.namespace],
    ['NAME', ({ status }) => (cuts.kinds && status.kind === DEFAULT_KIND ? status.name : refOf(status))],
    ...view.labels.map((key): Column<Usage> => [
      labelTitle(key),
      ({ status }) => labelValue(status, key) || '-',
    ]),
    ['ACTIVITY', ({ status }) => truncate(activityCell(status, now), activityWidth)],
    ['HOLDS', holdsCell],
    !cuts.reserved && [
      'RESERVED',
      ifAny(({ accelerators }) => accelerators?.map(({ reserved }) => countOf(reserved)).join(', ') ?? '?'),
    ],
    [
      'IDLE HOURS',
      ifAny((usage) =>
        usage.status.activity?.state === 'busy' ? '-' : hoursCell(usage.idleAcceleratorHours),
      ),
    ],
    view.hasPrices && ['COST/H', ifAny(({ hourlyCost }) => costCell(hourlyCost))],
  ]);
}

/** To fit, it cuts the activity short, then leaves out `raycluster/`, then RESERVED. Names are never cut. */
export function usageTable(usages: readonly Usage[], view: TopView, width: number): string[] {
  const spare = (cuts: Cuts) => width - tableWidth(usageRows(usages, view, cuts, MIN_ACTIVITY_WIDTH));
  const cuts = [{}, { kinds: true }].find((each) => spare(each) >= 0) ?? { kinds: true, reserved: true };
  return table(
    usageRows(usages, view, cuts, Math.max('ACTIVITY'.length, MIN_ACTIVITY_WIDTH + spare(cuts))),
    Infinity,
  );
}

export function groupTable(groups: readonly GroupReport[], view: TopView): string[] {
  const ifAny = (cell: (group: GroupReport) => string) => (group: GroupReport) =>
    group.held === 0 ? '-' : cell(group);
  const rows = rowsOf(groups, [
    [labelTitle(view.groupBy ?? ''), ({ group }) => (group === null ? '<none>' : group || '-')],
    ['OBJECTS', ({ objects }) => String(objects)],
    ['HOLDS', ifAny(({ resource, model, held }) => (resource ? byModel({ resource, model, held }) : '?'))],
    ['IDLE', ifAny(({ idle, unknown }) => (unknown > 0 ? `${idle} (${unknown} unknown)` : String(idle)))],
    ['RESERVED', ifAny(({ reserved }) => countOf(reserved))],
    ['IDLE HOURS', ifAny(({ idleAcceleratorHours }) => hoursCell(idleAcceleratorHours))],
    view.hasPrices && ['COST/H', ifAny(({ hourlyCost }) => costCell(hourlyCost))],
  ]);
  return table(rows, Infinity);
}
