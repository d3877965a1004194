/** What there is to say about a command, for the help and for the reference in the docs. */
import type { Command } from '@oclif/core';
import { INVOCATION } from '../util/program.ts';
import { flagsOf } from './catalog.ts';
import { CONNECTION_GROUP } from './flags.ts';
import { type Flag, IMPLIED_VALUES } from './words.ts';

export interface FlagEntry {
  readonly name: string;
  /** Such as `-o, --output json|yaml`. */
  readonly syntax: string;
  readonly summary: string;
}

export interface ManualPage {
  readonly verb: string;
  readonly summary: string;
  readonly description: string;
  readonly usage: readonly string[];
  /** Shell text: each a command, under its comment if it has one. */
  readonly examples: readonly string[];
  readonly flags: readonly FlagEntry[];
  readonly connectionFlags: readonly FlagEntry[];
}

export async function manualPage(command: Command.Class): Promise<ManualPage> {
  const expand = (text: string) =>
    text.replaceAll('<%= config.bin %>', INVOCATION).replaceAll('<%= command.id %>', command.id);
  const { help, ...declared } = flagsOf(command);
  const own = new Set(Object.keys(command.flags ?? {}));
  const flags = Object.entries({ ...declared, ...(help && { help }) })
    .filter(([, flag]) => !flag.hidden)
    .toSorted(([a], [b]) => Number(own.has(b)) - Number(own.has(a)));
  const entries = (connection: boolean) =>
    Promise.all(
      flags.filter(([, flag]) => (flag.helpGroup === CONNECTION_GROUP) === connection).map(flagEntry),
    );

  return {
    verb: command.id,
    summary: command.summary ?? '',
    description: expand(command.description ?? ''),
    usage: [command.usage ?? `${command.id} [flags]`].flat().map((line) => `${INVOCATION} ${expand(line)}`),
    examples: (command.examples ?? []).map((example) =>
      expand(typeof example === 'string' ? example : `# ${example.description}\n${example.command}`),
    ),
    flags: await entries(false),
    connectionFlags: await entries(true),
  };
}

async function flagEntry([name, flag]: [string, Flag]): Promise<FlagEntry> {
  const spellings = `${flag.char ? `-${flag.char}, ` : ''}--${name}`;
  const summary = flag.summary ?? flag.description ?? '';
  if (flag.type === 'boolean') return { name, syntax: spellings, summary };

  const value = [flag.helpValue ?? flag.options ?? 'VALUE'].flat().join('|');
  const preset =
    typeof flag.defaultHelp === 'function'
      ? await flag.defaultHelp({ options: flag, flags: {} })
      : (flag.defaultHelp ?? flag.default);
  return {
    name,
    syntax: IMPLIED_VALUES.has(name) ? `${spellings}[=${value}]` : `${spellings} ${value}`,
    summary: typeof preset === 'string' ? `${summary} Default: ${preset}.` : summary,
  };
}
