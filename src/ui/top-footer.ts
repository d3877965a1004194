/** The last lines of `top`: what the idle objects hold, and the commands that free it. */
import type { AcceleratorReport } from '../model/report.ts';
import type { TargetStatus } from '../model/results.ts';
import type { SuggestedCommand } from '../model/text.ts';
import { nounOf } from '../ray/state/accelerators.ts';
import { DEFAULT_KIND } from '../ray/state/names.ts';
import { sum } from '../ray/state/pods.ts';
import { spansNamespaces } from '../ray/targets.ts';
import { totalOf, type Usage } from '../ray/usage.ts';
import { MINUTE_MS } from '../util/duration.ts';
import { joinLast, plural } from '../util/format.ts';
import { groupBy } from '../util/values.ts';
import { byModel } from './accelerators.ts';
import { wrap } from './text.ts';
import { costCell } from './top-table.ts';
import type { TopView } from './view.ts';

/** Long enough that a pause between two runs is not taken for the end of the work. */
const IDLE_FOR = '30m';
const IDLE_FOR_MS = 30 * MINUTE_MS;

function inWords(devices: Omit<AcceleratorReport, 'reserved'>): string {
  if (devices.held === null) return 'unknown claimed devices';
  return devices.model ? byModel(devices) : plural(devices.held, nounOf(devices.resource));
}

function idleHoldings(idle: readonly Usage[], { hasPrices }: TopView): string {
  const devices = idle.flatMap(({ accelerators }) => accelerators ?? []);
  const held = [...groupBy(devices, ({ resource, model }) => `${resource} ${model}`).values()].map((same) =>
    inWords({ ...same[0], held: totalOf(same.map((each) => each.held)) }),
  );
  const costs = devices.flatMap(({ hourlyCost }) => hourlyCost ?? []);
  const bound = costs.length < devices.length ? 'more than ' : '';
  const cost = hasPrices && costs.length > 0 ? `, at ${bound}${costCell(sum(costs))} an hour` : '';
  return `${plural(idle.length, 'idle object')} ${idle.length === 1 ? 'holds' : 'hold'} ${joinLast(held) || 'no accelerators'}${cost}`;
}

/** The command for these objects, which selects them as `top` did. */
function commandFor(
  verb: string,
  targets: readonly TargetStatus[],
  { spec }: TopView,
  flags: string[],
): SuggestedCommand {
  const namespace = spansNamespaces(spec) ? undefined : targets[0]?.namespace;
  if (spec.names)
    return { namespace, args: ['ray', verb, ...targets.map(({ kind, name }) => ({ kind, name })), ...flags] };
  const kinds = [...new Set(targets.map(({ kind }) => kind))];
  const types = kinds.every((kind) => kind === DEFAULT_KIND) ? [] : [kinds.join().toLowerCase()];
  const selection = [
    ...(spec.allNamespaces ? ['-A'] : []),
    ...(spec.selector ? ['-l', spec.selector] : ['--all']),
  ];
  return { namespace, args: ['ray', verb, ...types, ...selection, ...flags] };
}

/** It is only a note where a TTL or a deletion strategy keeps the cluster, which `cleanup` respects. */
const isForCleanup = ({ id, severity }: TargetStatus['findings'][number]): boolean =>
  id === 'finished-running' && severity === 'warning';

/** A RayJob that has not finished is left to its owner: a suspension would start it over. */
function commandsToFree(idle: readonly TargetStatus[], view: TopView): string[] {
  const notKept = idle.filter(({ keptUntil }) => !keptUntil);
  const finished = notKept.filter(({ findings }) => findings.some(isForCleanup));
  const suspendable = notKept.filter(({ kind }) => kind === 'RayCluster' || kind === 'RayService');
  const areAllDue =
    suspendable.length === idle.length &&
    suspendable.every(({ activity }) => view.now() - Date.parse(activity?.since ?? '') >= IDLE_FOR_MS);
  const which = areAllDue ? (idle.length === 1 ? 'it' : 'them') : `those idle for ${IDLE_FOR}`;
  return [
    ...(suspendable.length > 0
      ? [
          `To free ${which}: ${view.render(commandFor('suspend', suspendable, view, ['--idle-for', IDLE_FOR]))}`,
        ]
      : []),
    ...(finished.length > 0
      ? [`To free the finished jobs: ${view.render(commandFor('cleanup', finished, view, ['--finished']))}`]
      : []),
  ];
}

export function footerOf(usages: readonly Usage[], view: TopView, width: number): string[] {
  const idle = usages.filter(({ status }) => status.activity?.state === 'idle');
  const unknown = usages.filter(({ status, accelerators }) =>
    status.activity ? status.activity.state === 'unknown' : !accelerators,
  );
  const hidesReasons = !view.format && !view.groupBy && unknown.some(({ status }) => status.activity);
  const [firstUnknown] = unknown;
  const totals = [
    idle.length > 0 ? idleHoldings(idle, view) : `No object is ${firstUnknown ? 'known to be ' : ''}idle`,
    ...(firstUnknown
      ? [`${unknown.length} could not be asked${hidesReasons ? ' (-o wide says why)' : ''}`]
      : []),
  ];
  const line = totals.join('; ');
  return [
    ...(line.length <= width ? [line] : totals.flatMap((each) => wrap(each, width))),
    ...commandsToFree(
      idle.map(({ status }) => status),
      view,
    ),
  ];
}
