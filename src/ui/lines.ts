import type { Finding, Holdings, Report } from '../model/report.ts';
import { refOf } from '../ray/meta.ts';
import { plural } from '../util/format.ts';
import { printable, wrap } from './text.ts';

export type OutputFormat = 'json' | 'yaml' | 'name' | 'wide' | undefined;

/** The only way that results reach a stream as text, so nothing from a cluster can drive a terminal. */
export function print(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  if (lines.length > 0) stream.write(`${lines.map(printable).join('\n')}\n`);
}

export const printNames = (reports: readonly Report[]): void => print(process.stdout, reports.map(refOf));

/** Text that wraps under its own start, after a label. */
export function hanging(label: string, text: string, width: number): string[] {
  const lines = wrap(printable(text), width - label.length);
  return lines.map((line, index) => (index === 0 ? label : ' '.repeat(label.length)) + line);
}

/** `8 GPUs, 1 load balancer`; empty for nothing. */
export function amounts(
  { gpus, loadBalancers }: Pick<Report, keyof Holdings>,
  joiner = ', ',
  noun = 'load balancer',
): string {
  return [gpus && plural(gpus, 'GPU'), loadBalancers && plural(loadBalancers, noun)]
    .filter(Boolean)
    .join(joiner);
}

export function total(all: readonly Pick<Report, keyof Holdings>[]): Holdings {
  const add = (key: keyof Holdings) => all.reduce((sum, each) => sum + (each[key] ?? 0), 0);
  return { gpus: add('gpus'), loadBalancers: add('loadBalancers') };
}

export const needsAttention = ({ severity }: Finding): boolean => severity !== 'info';

/** A fix is not wrapped if it holds a command, which must stay one line to be pasted. */
export function findingLines({ id, severity, message, fix }: Finding, width: number): string[] {
  return [
    ...hanging(`${severity}: `, `${message} [${id}]`, width),
    ...hanging('  ', fix, fix.includes('kubectl ') ? Infinity : width),
  ];
}
