/** Hands a split command line to oclif's parser. */
import { type Command, type Interfaces, Parser } from '@oclif/core';
import { closest } from '../util/closest.ts';
import { UserError } from '../util/errors.ts';
import { INVOCATION } from '../util/program.ts';
import { parseBoolean } from '../util/values.ts';
import { flagsOf } from './catalog.ts';
import type { CommandLine, Flag } from './split.ts';

type Grammar = Pick<Command.Class, 'id' | 'baseFlags' | 'flags' | 'args' | 'strict'>;

export function usageError(fault: string, verb?: string): UserError {
  return new UserError(`${fault}; see: ${verb ? `${INVOCATION} ${verb}` : INVOCATION} --help`);
}

/**
 * Checks the line, and spells it as oclif requires: `--NAME=VALUE` with the last value winning, then `--` and
 * the arguments. Values are quoted as JSON, since oclif refuses one that looks like a flag: `--reason=-nightly`.
 */
export function toOclifArgv({ flags, args }: Omit<CommandLine, 'verb'>, command: Grammar): string[] {
  const table = flagsOf(command);
  const usage = (fault: string) => usageError(fault, command.id);
  const spelled = new Map<string, string[]>();

  for (const { spelling, name, value } of flags) {
    const flag = table[name];
    if (!flag) {
      const known = Object.keys(table).flatMap((each) => (each.length > 1 ? `--${each}` : []));
      const meant = spelling.startsWith('--') && closest(spelling, known);
      throw usage(`unknown flag ${spelling}${meant ? ` (did you mean ${meant}?)` : ''}`);
    }
    if (value === undefined) throw usage(`--${name} needs a value`);
    if (flag.type === 'boolean') {
      const on = parseBoolean(value);
      if (on === undefined) throw usage(`--${name} takes true or false, not "${value}"`);
      spelled.set(name, on ? [`--${name}`] : []);
    } else if (flag.options?.includes(value) === false) {
      throw usage(`--${name} takes one of ${flag.options.join(', ')}, not "${value}"`);
    } else {
      const earlier = (flag.multiple && spelled.get(name)) || [];
      spelled.set(name, [...earlier, `--${name}=${JSON.stringify(value)}`]);
    }
  }

  const surplus = args[Object.keys(command.args).length];
  if (command.strict && surplus !== undefined) throw usage(`unexpected argument "${surplus}"`);
  return [...[...spelled.values()].flat(), '--', ...args];
}

/** Parses what `toOclifArgv` gave. */
export async function parseOclifArgv(argv: string[], command: Grammar): Promise<Interfaces.ParserOutput> {
  const { id, args, strict } = command;
  const flags = Object.entries(flagsOf(command)).map(([name, flag]) => [name, unquoting(flag)]);
  try {
    const parsed = await Parser.parse(argv, { flags: Object.fromEntries(flags), args, strict });
    // oclif's own `argv` reorders repeated words.
    return { ...parsed, argv: argv.slice(argv.indexOf('--') + 1) };
  } catch (error) {
    throw usageError(oneLine((error as Error).message), id);
  }
}

function unquoting(flag: Flag): Flag {
  if (flag.type === 'boolean') return flag;
  const parse: typeof flag.parse = (quoted, ...rest) => flag.parse(JSON.parse(quoted), ...rest);
  return { ...flag, options: undefined, parse };
}

/** oclif spreads an error over several lines, and ends it with its own pointer to the help. */
function oneLine(message: string): string {
  return message
    .replace(/^The following errors? occurred:|See more help with --help/g, '')
    .replace(/^Parsing (--\S+)/, 'invalid $1:')
    .replace(/\s+/g, ' ')
    .trim();
}
