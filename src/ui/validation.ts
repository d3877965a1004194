import { styleText } from 'node:util';
import type { UnreadableSource } from '../manifests/check.ts';
import type { Severity } from '../model/validation.ts';
import { plural } from '../util/format.ts';
import type { ValidationFinding, ValidationReport } from '../validate/report.ts';
import { printableJson, printDocument } from './document.ts';
import { print } from './lines.ts';
import { githubCommand, type LineComment, sarifLog, UNREADABLE } from './pull-request.ts';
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
    return [
      `${prefixOf(finding)}${label}: ${printable(verdict)}`,
      `  ${printable(path)}`,
      `  ${printable(fix)}`,
    ];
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

function commentsOn(
  reports: readonly ValidationReport[],
  unreadable: readonly UnreadableSource[],
): LineComment[] {
  return [
    ...unreadable.map(({ reason, ...place }) => ({
      ...place,
      id: UNREADABLE,
      severity: 'error' as const,
      text: reason,
    })),
    ...reports.flatMap((report) =>
      report.findings.map((finding) => ({
        ...finding,
        subject: titleOf(report),
        text: `${titleOf(report)}: ${finding.message} (${finding.path}). ${finding.fix}`,
      })),
    ),
  ];
}

export type ValidationFormat = OutputFormat | 'sarif' | 'github';

export async function printValidation(
  reports: readonly ValidationReport[],
  format: ValidationFormat,
  unreadable: readonly UnreadableSource[] = [],
): Promise<void> {
  const { stdout } = process;
  if (format === 'json' || format === 'yaml') return printDocument(reports, format);
  if (format === 'sarif')
    return void stdout.write(`${printableJson(sarifLog(commentsOn(reports, unreadable)), 2)}\n`);
  const summary = reports.length > 0 ? [summarize(reports, unreadable.length)] : [];
  if (format === 'github')
    return print(stdout, [...commentsOn(reports, unreadable).map(githubCommand), ...summary]);
  if (format === 'name') return print(stdout, reports.map(nameOf));
  const coloured = stdout.isTTY && stdout.hasColors();
  const lines = [...reports.flatMap((report) => describe(report, format === 'wide', coloured)), ...summary];
  if (lines.length > 0) stdout.write(`${lines.join('\n')}\n`);
}
