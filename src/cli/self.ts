/** Where this program is on disk. */
import { realpathSync } from 'node:fs';
import { EXECUTABLE } from '../util/program.ts';
import { findExecutables } from '../util/search-path.ts';

const isStandalone = process.versions.bun !== undefined;

export function ownFile(): string {
  return realpathSync(isStandalone ? process.execPath : (process.argv[1] ?? ''));
}

/** The words that start this program. A link on PATH is preferred: Krew's and npm's survive an upgrade. */
export function ownCommand(env: NodeJS.ProcessEnv): string[] {
  const file = ownFile();
  if (!isStandalone && process.platform === 'win32') return [process.execPath, file];
  return [findExecutables(EXECUTABLE, env).find((path) => realpathSync(path) === file) ?? file];
}
