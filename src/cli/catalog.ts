import type { Command } from '@oclif/core';
import type { FlagTable } from './split.ts';

/** For each verb, a function that imports its command. */
export type Catalog = Readonly<Record<string, () => Promise<Command.Class>>>;

/**
 * Loads the commands that a line starting with `firstWord` may concern: that verb's alone, or all of them if
 * a flag comes first, since only their flags tell a value from the verb.
 */
export function loadCommands(catalog: Catalog, firstWord?: string): Promise<Command.Class[]> {
  const all = firstWord === undefined || firstWord.startsWith('-');
  const wanted = Object.entries(catalog).filter(([verb]) => all || verb === firstWord);
  return Promise.all(wanted.map(async ([id, load]) => Object.assign(await load(), { id })));
}

/** The flags that any of `commands` takes. */
export function flagsOf(...commands: readonly Pick<Command.Class, 'baseFlags' | 'flags'>[]): FlagTable {
  return Object.assign({}, ...commands.flatMap(({ baseFlags, flags }) => [baseFlags, flags]));
}
