/** Finds the verb on a command line, and runs it. */
import type { Command, Config } from '@oclif/core';
import { ExitCode, UserError } from '../util/errors.ts';
import { INVOCATION } from '../util/program.ts';
import { flagsOf, isVerb, loadCommand, loadCommands, oclifConfig, VERBS } from './catalog.ts';
import { closest } from './closest.ts';
import { exitOnceUnread } from './exit.ts';
import { readSwitch, splitWords, type Word } from './words.ts';

type Runnable = new (argv: string[], config: Config) => Command;

export async function run(argv: readonly string[]): Promise<number> {
  if (argv[0] === '__complete') {
    await (await import('./complete.ts')).complete(argv.slice(1));
    return ExitCode.ok;
  }

  // Only to tell a flag's value from the verb does every command have to be loaded.
  const flags = argv[0]?.startsWith('-') ? flagsOf(...(await loadCommands())) : {};
  const words = splitWords(argv, flags);
  const [verb, topic] = words.filter((word) => word.kind === 'positional');

  if (!verb) return argv[0] === '--version' ? run(argv.with(0, 'version')) : showOverview(words);
  if (verb.text === 'help') return topic ? run([topic.text, '--help']) : showOverview([]);
  if (isVerb(verb.text)) return runCommand(await loadCommand(verb.text), argv.toSpliced(verb.index, 1));

  const code = await (await import('./forward.ts')).forward(argv, process.env);
  if (code !== undefined) return code;
  // After a flag that we do not know, what looks like the verb may be its value, and a secret.
  rejectUnknownFlags(words.slice(0, words.indexOf(verb)));
  throw unknownVerb(verb.text);
}

async function runCommand(command: Command.Class, argv: string[]): Promise<number> {
  const words = splitWords(argv, flagsOf(command));
  const isOn = (name: string) =>
    words.some((word) => word.kind === 'flag' && word.name === name && readSwitch(word.value));
  if (isOn('help')) {
    const { Help } = await import('./help.ts');
    process.stdout.write(await new Help().command(command));
    return ExitCode.ok;
  }
  if (isOn('watch')) exitOnceUnread();
  // The static `run` would load the configuration from disk.
  return new (command as unknown as Runnable)(argv, oclifConfig())['_run']<ExitCode>();
}

async function showOverview(words: readonly Word[]): Promise<ExitCode> {
  rejectUnknownFlags(words);
  const { Help } = await import('./help.ts');
  process.stdout.write(await new Help().overview(await loadCommands()));
  return ExitCode.ok;
}

function rejectUnknownFlags(words: readonly Word[]): void {
  const stray = words.find((word) => word.kind === 'unknown');
  if (stray) throw new UserError(`unknown flag ${stray.spelling}; see: ${INVOCATION} --help`);
}

function unknownVerb(word: string): UserError {
  const meant = closest(word, VERBS);
  const hint = meant ? `did you mean ${meant}?` : "KubeRay's own plugin, which might know it, is not on PATH";
  return new UserError(`unknown command "${word}" (${hint}); see: ${INVOCATION} --help`);
}
