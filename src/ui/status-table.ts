/** Many objects, a row each. */
import type { TargetStatus } from '../model/results.ts';
import { describeActivity } from '../ray/activity/verdict.ts';
import { refOf } from '../ray/state/metadata.ts';
import { totalHoldings } from '../ray/state/tree.ts';
import { humanDuration, plural, remain } from '../util/format.ts';
import { needsAttention } from './lines.ts';
import type { Row } from './table.ts';

export interface Columns {
  readonly namespace: boolean;
  readonly wide: boolean;
}

const count = (value: number | null): string => (value === null ? '?' : String(value));

export const since = (time: string | null, now: number): string | undefined =>
  time && !Number.isNaN(Date.parse(time)) ? humanDuration(now - Date.parse(time)) : undefined;

/** Ready of desired. Where none is desired, what matters is how many still exist. */
export const podCount = ({ pods }: TargetStatus): string =>
  `${count(pods.desired > 0 ? pods.ready : pods.existing)}/${pods.desired}`;

function memory(bytes: number | null): string {
  if (!bytes) return count(bytes);
  const power = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 2), 4);
  return `${Number((bytes / 1024 ** power).toFixed(1))}${'KMGT'[power - 1]}i`;
}

function noteOn(
  { findings, phase, message, suspension, remainingServices, activity }: TargetStatus,
  now: number,
): string {
  const [first, ...others] = findings.filter(needsAttention);
  if (first) return `! ${first.message}${others.length > 0 ? ` (+${others.length})` : ''}`;
  if (!message && activity && activity.state !== 'unknown') return describeActivity(activity, now);
  if (phase !== 'Suspended' || !suspension)
    return message || (findings.find(({ id }) => id !== 'partial')?.message ?? '');
  const age = since(suspension.at, now);
  const when = [age && `${age} ago`, suspension.reason].filter(Boolean).join(': ');
  // The names of the Services are in the detailed view.
  const rest = remainingServices.length > 0 ? remain(remainingServices.length, 'Service') : message;
  return [when, rest].filter(Boolean).join('; ');
}

export function heading({ namespace, wide }: Columns): Row {
  const extra = wide ? ['CPUS', 'MEMORY', 'QUEUE', 'SUSPENDED-BY'] : [];
  return [
    ...(namespace ? ['NAMESPACE'] : []),
    'NAME',
    'PHASE',
    'PODS',
    'GPUS',
    'LBS',
    'AGE',
    ...extra,
    'NOTE',
  ];
}

export function rowOf(status: TargetStatus, { namespace, wide }: Columns, now: number): Row {
  const { cpus, memoryBytes, kueue, suspension } = status;
  return [
    ...(namespace ? [status.namespace] : []),
    refOf(status),
    status.phase,
    podCount(status),
    count(status.gpus),
    count(status.loadBalancers),
    since(status.createdAt, now) ?? '-',
    ...(wide ? [count(cpus), memory(memoryBytes), kueue?.queue ?? '-', suspension?.by ?? '-'] : []),
    noteOn(status, now),
  ];
}

export function summaryOf(statuses: readonly TargetStatus[]): string {
  const { gpus, loadBalancers } = totalHoldings(statuses);
  const bound = (key: 'gpus' | 'loadBalancers') =>
    statuses.some((status) => status[key] === null) ? 'at least ' : '';
  const held = `${bound('gpus')}${plural(gpus, 'GPU')} and ${bound('loadBalancers')}${plural(loadBalancers, 'load balancer')}`;
  const troubled = statuses.filter(({ findings }) => findings.some(needsAttention)).length;
  const attention = troubled > 0 ? `; ${troubled} ${troubled === 1 ? 'needs' : 'need'} attention` : '';
  return `${plural(statuses.length, 'object')} ${statuses.length === 1 ? 'holds' : 'hold'} ${held}${attention}`;
}
