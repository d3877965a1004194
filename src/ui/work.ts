/** The work inside Ray, as a refusal and `status` list it. */
import type { Work } from '../model/report.ts';
import { IGNORE_WORDS } from '../ray/activity/work.ts';
import { since } from './status-table.ts';
import { table } from './table.ts';
import { truncate } from './text.ts';

const MAX_WORK_SHOWN = 10;

export function workLines(work: readonly Work[], now: number): string[] {
  const rows = work.slice(0, MAX_WORK_SHOWN).map(({ kind, name, startedAt, message }) => {
    const age = since(startedAt, now);
    return [`  ${kind}`, truncate(name, 60), [message, age && `(${age})`].filter(Boolean).join(' ')];
  });
  const more = work.length - rows.length;
  return [...table(rows, Infinity), ...(more > 0 ? [`  and ${more} more`] : [])];
}

/** `--ignore` is offered only where it could cover all of the work. */
export function waysPast(work: readonly Work[], ignored: readonly string[]): string {
  const words = work.map(({ kind }) => IGNORE_WORDS[kind]);
  const helps = words.every((word) => word !== undefined && !ignored.includes(word));
  const ignore = helps ? `--ignore=${[...new Set([...ignored, ...words])].join()} or ` : '';
  return `Wait with --when-idle, or go ahead with ${ignore}--force.`;
}
