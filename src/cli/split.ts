/** Splits a command line as kubectl's flag library does, which takes many spellings that oclif does not. */
import type { Interfaces } from '@oclif/core';

export type Flag = Interfaces.BooleanFlag<unknown> | Interfaces.OptionFlag<unknown>;
export type FlagTable = Readonly<Record<string, Flag>>;

export interface GivenFlag {
  /** As typed, but without the value, which may be a secret. */
  readonly spelling: string;
  /** The flag's key in the table; empty for an unknown flag. */
  readonly name: string;
  /** `true` for a bare switch. Undefined for an option that ends the line without its value. */
  readonly value: string | undefined;
  readonly beforeVerb: boolean;
}

export interface CommandLine {
  readonly verb: string | undefined;
  /** The positional arguments after the verb. */
  readonly args: readonly string[];
  readonly flags: readonly GivenFlag[];
}

/** Options that may stand alone, with the value that they then have. Any other value needs `=`. */
export const IMPLIED_VALUES: ReadonlyMap<string, string> = new Map([['dry-run', 'client']]);

export function splitCommandLine(argv: readonly string[], table: FlagTable): CommandLine {
  const rest = [...argv];
  const positionals: string[] = [];
  const flags: GivenFlag[] = [];

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') positionals.push(...rest.splice(0));
    else if (word === '-' || !word.startsWith('-')) positionals.push(word);
    else readFlag(word, word.startsWith('--') ? word.replace(/=.*/s, '') : word.slice(0, 2));
  }
  return { verb: positionals[0], args: positionals.slice(1), flags };

  function readFlag(word: string, spelling: string): void {
    const attached = word.slice(spelling.length);
    const [name = '', flag] = Object.entries(table).find((entry) => isSpelled(spelling, ...entry)) ?? [];
    const add = (value?: string) => flags.push({ spelling, name, value, beforeVerb: !positionals.length });

    if (!flag) add();
    else if (attached.startsWith('=')) add(attached.slice(1));
    else if (flag.type === 'option') add(attached || IMPLIED_VALUES.get(name) || rest.shift());
    else {
      add('true');
      // Short switches may be run together, and the last letter may be an option: `-Awojson`.
      if (attached) readFlag(`-${attached}`, `-${attached[0]}`);
    }
  }
}

function isSpelled(spelling: string, name: string, { char, aliases = [] }: Flag): boolean {
  return [name, ...aliases].some((long) => spelling === `--${long}`) || spelling === (char && `-${char}`);
}
