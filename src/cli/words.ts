/** Splits a command line as kubectl's flag library does, which takes many spellings that oclif does not. */
import type { Interfaces } from '@oclif/core';
import { parseBoolean } from '../util/values.ts';

export type Flag = Interfaces.BooleanFlag<unknown> | Interfaces.OptionFlag<unknown>;
export type FlagTable = Readonly<Record<string, Flag>>;

export type Word =
  /** `index` is its place on the command line. */
  | { readonly kind: 'positional'; readonly text: string; readonly index: number }
  /** `value` is undefined for a switch given bare, and for an option at the very end. */
  | { readonly kind: 'flag'; readonly name: string; readonly flag: Flag; readonly value: string | undefined }
  /** `spelling` leaves out any value, which may be a secret. */
  | { readonly kind: 'unknown'; readonly spelling: string };

/** Options that stand alone, with the value that they then have. Any other must be attached with `=`. */
export const IMPLIED_VALUES: ReadonlyMap<string, string> = new Map([['dry-run', 'client']]);

export function splitWords(argv: readonly string[], flags: FlagTable): Word[] {
  const spellings = new Map<string, string>();
  for (const [name, flag] of Object.entries(flags)) {
    for (const long of [name, ...(flag.aliases ?? [])]) spellings.set(`--${long}`, name);
    if (flag.char) spellings.set(`-${flag.char}`, name);
  }

  const words: Word[] = [];
  let index = 0;

  /** Returns whether `attached` was used up. */
  function take(spelling: string, attached: string): boolean {
    const name = spellings.get(spelling);
    const flag = name && flags[name];
    if (!flag) {
      words.push({ kind: 'unknown', spelling });
      return true;
    }
    const push = (value: string | undefined) => words.push({ kind: 'flag', name, flag, value });
    if (attached.startsWith('=')) push(attached.slice(1));
    else if (flag.type === 'option') push(attached || IMPLIED_VALUES.get(name) || argv[++index]);
    else {
      push(undefined);
      return attached === '';
    }
    return true;
  }

  for (let flagsEnded = false; index < argv.length; index++) {
    const text = argv[index] ?? '';
    if (flagsEnded || text === '-' || !text.startsWith('-')) {
      words.push({ kind: 'positional', text, index });
    } else if (text === '--') {
      flagsEnded = true;
    } else if (text.startsWith('--')) {
      const [spelling = ''] = text.split('=', 1);
      take(spelling, text.slice(spelling.length));
    } else {
      // Switches may be run together, and the last letter may be an option: `-Awojson`.
      let letter = 1;
      while (!take(`-${text[letter]}`, text.slice(letter + 1))) letter++;
    }
  }
  return words;
}

/** Go's spellings of a boolean. A bare switch is on. */
export function readSwitch(value: string | undefined): boolean | undefined {
  return value === undefined || parseBoolean(value);
}
