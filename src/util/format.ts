/** Wording that plans, findings and output share. */

/** In the message of a run that was cut short, what comes between the cause and what is pending. */
export const WAITING_FOR = '; waiting for ';

/** `1 Pod`, `3 Pods`. */
export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** `a, b, c and 7 more`. */
export function some(names: readonly string[], most = 3): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${names.length - most} more` : shown;
}

/** A span in its largest useful unit: `45s`, `14m`, `9h`, `12d`. */
export function span(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  if (seconds < 120 && seconds !== 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 120 && minutes !== 60) return `${minutes}m`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours}h` : `${Math.floor(hours / 24)}d`;
}

/** A command to paste into a POSIX shell, in which every word stays one literal word. */
export function commandLine(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`))
    .join(' ');
}
