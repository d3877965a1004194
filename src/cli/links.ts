/** The small scripts by which kubectl finds our completion, and our verbs beside KubeRay's. */
import { chmodSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../util/errors.ts';
import { EXECUTABLE } from '../util/program.ts';

export interface LinkReport {
  readonly path: string;
  /** `refused`: a file that is not ours has that name. */
  readonly result: 'changed' | 'unchanged' | 'refused';
}

/** Marks a script as ours. If this text changed, `link` could no longer replace the scripts already written. */
const MARK = 'Written by "kubectl ray link", which may replace it.';
const MAX_SCRIPT_BYTES = 16_384;

/** `command` starts this program. Unlike symbolic links, scripts can add the verb, and work on Windows. */
export function writeLinks(
  directory: string,
  verbs: readonly string[],
  command: readonly string[],
): LinkReport[] {
  const scripts: (readonly [name: string, ...args: string[]])[] = [
    ['kubectl_complete-ray', '__complete'],
    ...verbs.map((verb) => [`${EXECUTABLE}-${verb}`, verb] as const),
    ...verbs.map((verb) => [`kubectl_complete-ray-${verb}`, '__complete', verb] as const),
  ];
  const [suffix, script] =
    process.platform === 'win32' ? (['.cmd', batchScript] as const) : (['', shellScript] as const);
  try {
    mkdirSync(directory, { recursive: true });
    return scripts.map(([name, ...args]) => {
      const path = join(directory, name + suffix);
      return { path, result: writeScript(path, script([...command, ...args])) };
    });
  } catch (error) {
    throw new UserError(
      `cannot write to ${directory} (${(error as Error).message}); choose a directory of your own`,
    );
  }
}

function writeScript(path: string, content: string): LinkReport['result'] {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing) {
    const old = existing.isFile() && existing.size <= MAX_SCRIPT_BYTES ? readFileSync(path, 'utf8') : '';
    if (!old.includes(MARK)) return 'refused';
    if (old === content && (existing.mode & 0o100 || process.platform === 'win32')) return 'unchanged';
  }
  writeFileSync(path, content, { flag: existing ? 'w' : 'wx' });
  chmodSync(path, 0o755);
  return 'changed';
}

function shellScript(words: readonly string[]): string {
  const quoted = words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`);
  return `#!/bin/sh\n# ${MARK}\nexec ${quoted.join(' ')} "$@"\n`;
}

function batchScript(words: readonly string[]): string {
  const quoted = words.map((word) => `"${word.replaceAll('%', '%%')}"`);
  return `@rem ${MARK}\r\n@${quoted.join(' ')} %*\r\n`;
}
