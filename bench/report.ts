import Table from 'cli-table3';
import type { Summary } from './measure.ts';

export interface Comparison {
  work: string;
  ours: Summary;
  /** What the baseline is. */
  against: string;
  baseline: Summary;
  /** Upper limits. */
  target?: {
    ratio?: number;
    seconds?: number;
    requests?: number;
    megabytes?: number;
    memoryRatio?: number;
    cpuRatio?: number;
  };
}

const ratioOf = ({ ours, baseline }: Comparison) => ours.milliseconds / baseline.milliseconds;
const megabytesOf = ({ peakBytes }: Summary) => peakBytes / 1e6;

function verdictOf(comparison: Comparison): string {
  const { ours, baseline, target } = comparison;
  if (!target) return '';
  const limits = [
    { limit: target.ratio, actual: ratioOf(comparison), unit: '×' },
    { limit: target.seconds, actual: ours.milliseconds / 1000, unit: ' s' },
    { limit: target.requests, actual: ours.requests, unit: ' requests' },
    { limit: target.megabytes, actual: megabytesOf(ours), unit: ' MB' },
    { limit: target.memoryRatio, actual: ours.peakBytes / baseline.peakBytes, unit: '× the memory' },
    { limit: target.cpuRatio, actual: ours.cpuMilliseconds / baseline.cpuMilliseconds, unit: '× the CPU' },
  ];
  return limits
    .flatMap(({ limit, actual, unit }) =>
      limit === undefined
        ? []
        : `${Number(actual.toPrecision(3))}${unit}: ${limit} ${actual <= limit ? 'met' : 'MISSED'}`,
    )
    .join(', ');
}

const duration = (milliseconds: number) =>
  milliseconds < 1000 ? `${milliseconds.toFixed(0)} ms` : `${(milliseconds / 1000).toFixed(2)} s`;

const cellsOf = (summary: Summary) => [
  duration(summary.milliseconds),
  `${duration(summary.fastest)} to ${duration(summary.slowest)}`,
  duration(summary.cpuMilliseconds),
  summary.runs,
  summary.requests,
  `${megabytesOf(summary).toFixed(0)} MB`,
];

export function render(comparisons: Comparison[]): string {
  const table = new Table({
    head: ['WORK', 'MEDIAN', 'RANGE', 'CPU', 'RUNS', 'REQUESTS', 'PEAK', 'RATIO', 'TARGET'],
    style: { head: [], border: [], compact: true },
  });
  for (const comparison of comparisons) {
    const { work, ours, against, baseline } = comparison;
    table.push([work, ...cellsOf(ours), `${ratioOf(comparison).toPrecision(3)}×`, verdictOf(comparison)]);
    table.push([`  against ${against}`, ...cellsOf(baseline), '', '']);
  }
  return table.toString();
}
