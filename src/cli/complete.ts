/** Answers kubectl's `kubectl_complete-ray`: candidates for the last word, then a directive for the shell. */
import type { Command } from '@oclif/core';
import { printable } from '../ui/text.ts';
import { flagsOf, isVerb, loadCommand, loadCommands } from './catalog.ts';
import { forward } from './forward.ts';
import { type Flag, type FlagTable, splitWords, type Word } from './words.ts';

/** What the shell should offer besides, in Cobra's numbers. */
const Directive = { files: 0, nothing: 4, directories: 16 } as const;

interface Completion {
  readonly candidates?: readonly (readonly [value: string, description?: string])[];
  readonly directive?: (typeof Directive)[keyof typeof Directive];
}

/** `argv` is the words after `ray`; the last is the one being typed. It never fails: a prompt is no place for errors. */
export async function complete(argv: readonly string[]): Promise<void> {
  const completion = await completionOf(argv.slice(0, -1), argv.at(-1) ?? '').catch((): Completion => ({}));
  if (completion === 'forwarded') return;
  const lines = (completion.candidates ?? []).map((parts) =>
    parts
      .filter(Boolean)
      .map((part = '') => printable(part))
      .join('\t'),
  );
  process.stdout.write(`${[...lines, `:${completion.directive ?? Directive.nothing}`].join('\n')}\n`);
}

async function completionOf(before: readonly string[], word: string): Promise<Completion | 'forwarded'> {
  const commands = isVerb(before[0]) ? [await loadCommand(before[0])] : await loadCommands();
  const [verb] = positionalsOf(splitWords(before, flagsOf(...commands)));
  const command = commands.find(({ id }) => id === verb);
  if (verb !== undefined && verb !== 'help' && !command) {
    return (await forward(['__complete', ...before, word], process.env)) === undefined ? {} : 'forwarded';
  }

  const flags = command ? flagsOf(command) : flagsOf(...commands);
  const words = splitWords(before, flags);
  const last = words.at(-1);
  if (last?.kind === 'flag' && last.flag.type === 'option' && last.value === undefined) {
    return flagValues(last.name, last.flag, word, words);
  }
  if (word.startsWith('-') && !before.includes('--')) {
    const [typed] = splitWords([word], flags);
    // The shell puts `--flag=` back in front of each candidate.
    if (typed?.kind === 'flag' && word.includes('='))
      return flagValues(typed.name, typed.flag, typed.value ?? '', words);
    return flagNames(command ? flags : commonFlags(commands), word);
  }
  if (!command)
    return startingWith(
      word,
      commands.map(({ id, summary }) => [id, summary]),
    );
  if (command.id === 'link') return { directive: Directive.directories };
  if (command.strict) return {};

  const { liveTargets } = await import('./complete-live.ts');
  const named = positionalsOf(words).slice(1);
  const names = await liveTargets(valuesOf(words), { word, named, suspendedOnly: command.id === 'resume' });
  return { candidates: names.map((name) => [name]) };
}

function flagNames(flags: FlagTable, word: string): Completion {
  const offered = Object.entries(flags).filter(([, flag]) => !flag.hidden);
  return startingWith(
    word,
    offered.map(([name, flag]) => [`--${name}`, flag.summary ?? flag.description]),
  );
}

async function flagValues(
  name: string,
  flag: Flag,
  word: string,
  words: readonly Word[],
): Promise<Completion> {
  const offer = (values: readonly string[]) =>
    startingWith(
      word,
      values.map((value) => [value]),
    );
  if (flag.type === 'boolean') return offer(['true', 'false']);
  if (flag.options) return offer(flag.options);
  if (/FILE|DIR/.test(String(flag.helpValue))) return { directive: Directive.files };

  const { kubeconfigNames, liveNamespaces } = await import('./complete-live.ts');
  if (name === 'namespace') return offer(await liveNamespaces(valuesOf(words)));
  if (name === 'context' || name === 'cluster' || name === 'user')
    return offer(await kubeconfigNames(valuesOf(words), name));
  return {};
}

function commonFlags(commands: readonly Command.Class[]): FlagTable {
  const tables = commands.map((command) => flagsOf(command));
  return Object.fromEntries(
    Object.entries(flagsOf(...commands)).filter(([name]) => tables.every((table) => name in table)),
  );
}

function startingWith(word: string, candidates: NonNullable<Completion['candidates']>): Completion {
  return { candidates: candidates.filter(([value]) => value.startsWith(word)) };
}

function positionalsOf(words: readonly Word[]): string[] {
  return words.flatMap((word) => (word.kind === 'positional' ? [word.text] : []));
}

/** The finished flags of a line, each as one argument. */
function valuesOf(words: readonly Word[]): string[] {
  return words.flatMap((word) => {
    if (word.kind !== 'flag' || (word.flag.type === 'option' && word.value === undefined)) return [];
    return [`--${word.name}=${word.value ?? 'true'}`];
  });
}
