import { styleText } from 'node:util';
import type { Severity } from '../model/validation.ts';
import { plural } from '../util/format.ts';
import type { ValidationFinding, ValidationReport } from '../validate/report.ts';
import { printDocument } from './document.ts';
import { printable } from './text.ts';
import type { OutputFormat } from './view.ts';

const SEVERITIES = {
  error: { noun: 'error', colour: 'red' },
  warning: { noun: 'warning', colour: 'yellow' },
  info: { noun: 'note', colour: 'cyan' },
} as const satisfies Record<Severity, unknown>;

export function location({ file, line }: Pick<ValidationFinding, 'file' | 'line'>): string {
  return [file, line].filter((part) => part !== undefined).join(':');
}

function nameOf({ kind, name }: ValidationReport): string {
  return `${kind.toLowerCase() || '<no kind>'}/${name || '<no name>'}`;
}

/** In a file the line says which object is meant; in a cluster it takes the namespace. */
function titleOf(report: ValidationReport): string {
  return report.file === undefined && report.namespace
    ? `${nameOf(report)} in ${report.namespace}`
    : nameOf(report);
}

function prefixOf(place: Pick<ValidationFinding, 'file' | 'line'>): string {
  return place.file === undefined ? '' : `${printable(location(place))}: `;
}

/** The first line is a compiler's, which editors and CI systems know how to follow. */
function describe(report: ValidationReport, wide: boolean, coloured: boolean): string[] {
  if (wide && report.findings.length === 0) return [`${prefixOf(report)}ok: ${printable(titleOf(report))}`];
  return report.findings.flatMap((finding) => {
    const { severity, message, id, enforcer, path, fix } = finding;
    const label = coloured ? styleText(SEVERITIES[severity].colour, severity) : severity;
    const verdict = `${titleOf(report)}: ${message} [${id}]${wide ? ` (${enforcer})` : ''}`;
    return [`${prefixOf(finding)}${label}: ${printable(verdict)}`, `  ${printable(path)}`, `  ${fix}`];
  });
}

function summarize(reports: readonly ValidationReport[], unreadable: number): string {
  const findings = reports.flatMap((report) => report.findings);
  const counts = Object.entries(SEVERITIES).flatMap(([severity, { noun }]) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [plural(count, noun)] : [];
  });
  const rest = unreadable > 0 ? `; ${plural(unreadable, 'file')} could not be read` : '';
  return `${plural(reports.length, 'object')} checked: ${counts.join(', ') || 'no findings'}${rest}`;
}

export async function printValidation(
  reports: readonly ValidationReport[],
  format: OutputFormat,
  unreadable = 0,
): Promise<void> {
  if (format === 'json' || format === 'yaml') return printDocument(reports, format);
  if (reports.length === 0) return;
  const coloured = process.stdout.isTTY && process.stdout.hasColors();
  const lines =
    format === 'name'
      ? reports.map((report) => printable(nameOf(report)))
      : [
          ...reports.flatMap((report) => describe(report, format === 'wide', coloured)),
          summarize(reports, unreadable),
        ];
  process.stdout.write(`${lines.join('\n')}\n`);
}
