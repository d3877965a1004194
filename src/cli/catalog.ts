/** The commands, as help, completion and the dispatcher see them. */
import { type Command, Config, Flags } from '@oclif/core';
import { COMMANDS } from '../commands/index.ts';
import { INVOCATION, VERSION } from '../util/program.ts';
import type { FlagTable } from './words.ts';

export type Verb = keyof typeof COMMANDS;

export const VERBS = Object.keys(COMMANDS) as Verb[];

export function isVerb(word: string | undefined): word is Verb {
  return word !== undefined && Object.hasOwn(COMMANDS, word);
}

export async function loadCommand(verb: Verb): Promise<Command.Class> {
  const command: Command.Class = await COMMANDS[verb]();
  command.id = verb;
  return command;
}

export function loadCommands(): Promise<Command.Class[]> {
  return Promise.all(VERBS.map(loadCommand));
}

/** The flags that any of `commands` takes. */
export function flagsOf(...commands: readonly Command.Class[]): FlagTable {
  const tables = commands.flatMap(({ baseFlags, flags }) => [baseFlags, flags]);
  return Object.assign(
    { help: Flags.boolean({ char: 'h', summary: 'Show this help.' }) },
    ...tables,
  ) as FlagTable;
}

/**
 * `Config.load` would search the disk for commands and plugins, ask the user database for a shell (which
 * throws in many containers) and, on Windows, start PowerShell. A bundle needs none of that.
 */
export function oclifConfig(): Config {
  return Object.assign(new Config({ root: '' }), { bin: INVOCATION, version: VERSION, topicSeparator: ' ' });
}
