/** Hands a command line to oclif's parser in the one spelling that it cannot misread. */
import { type Command, type Interfaces, Parser } from '@oclif/core';
import { UserError } from '../util/errors.ts';
import { INVOCATION } from '../util/program.ts';
import { closest } from './closest.ts';
import { type Flag, type FlagTable, readSwitch, splitWords } from './words.ts';

/** oclif takes a value such as `-nightly` for a flag. No argument can hold this mark, so it can shield one. */
const SHIELD = '\0';

export interface Grammar {
  readonly verb: string;
  readonly flags: FlagTable;
  readonly args?: Interfaces.ArgInput;
  readonly strict?: boolean;
  readonly context?: Command;
}

export async function parseCommandLine(
  argv: readonly string[],
  grammar: Grammar,
): Promise<Interfaces.ParserOutput> {
  const usage = (fault: string) => new UserError(`${fault}; see: ${INVOCATION} ${grammar.verb} --help`);
  const positionals: string[] = [];
  const given = new Map<string, string[]>();

  for (const word of splitWords(argv, grammar.flags)) {
    if (word.kind === 'positional') {
      positionals.push(word.text);
    } else if (word.kind === 'unknown') {
      const known = Object.keys(grammar.flags).map((name) => `--${name}`);
      const meant = word.spelling.startsWith('--') && closest(word.spelling, known);
      throw usage(`unknown flag ${word.spelling}${meant ? ` (did you mean ${meant}?)` : ''}`);
    } else if (word.flag.type === 'boolean') {
      const on = readSwitch(word.value);
      if (on === undefined) throw usage(`--${word.name} takes true or false, not "${word.value}"`);
      given.set(word.name, on ? [`--${word.name}`] : []);
    } else {
      const { name, flag, value } = word;
      if (value === undefined) throw usage(`--${name} needs a value`);
      if (flag.options && !flag.options.includes(value)) {
        throw usage(`--${name} takes one of ${flag.options.join(', ')}, not "${value}"`);
      }
      const earlier = flag.multiple ? (given.get(name) ?? []) : [];
      given.set(name, [...earlier, `--${name}`, flag.options ? value : SHIELD + value]);
    }
  }

  const { args = {}, strict, context } = grammar;
  const surplus = positionals[Object.keys(args).length];
  if (strict !== false && surplus !== undefined) throw usage(`unexpected argument "${surplus}"`);

  try {
    const parsed = await Parser.parse([...[...given.values()].flat(), '--', ...positionals], {
      flags: mapValues(grammar.flags, unshielding),
      args: mapValues(args, (arg) => ({ ...arg, ignoreStdin: true })),
      strict,
      context,
    });
    // oclif's own `argv` reorders repeated words.
    return { ...parsed, argv: positionals };
  } catch (error) {
    throw usage(oneLine((error as Error).message));
  }
}

function unshielding(flag: Flag): Flag {
  if (flag.type === 'boolean' || flag.options) return flag;
  const parse: typeof flag.parse = (input, context, options) =>
    flag.parse(input.replace(SHIELD, ''), context, options);
  return { ...flag, multipleNonGreedy: true, parse };
}

/** oclif words a fault over several lines, and ends it with its own pointer to the help. */
function oneLine(message: string): string {
  return message
    .replaceAll(SHIELD, '')
    .replace(/^The following errors? occurred:|See more help with --help/g, '')
    .replace(/^Parsing (--\S+)/, 'invalid $1:')
    .replace(/\s+/g, ' ')
    .trim();
}

function mapValues<T>(record: Readonly<Record<string, T>>, change: (value: T) => T): Record<string, T> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}
