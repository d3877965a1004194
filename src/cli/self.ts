/** Where this program is, and what else goes by its name. */
import { realpathSync } from 'node:fs';
import { EXECUTABLE } from '../util/program.ts';
import { findExecutables } from '../util/search-path.ts';

const isStandalone = process.versions.bun !== undefined;

export function ownFile(): string {
  return realpathSync(isStandalone ? process.execPath : (process.argv[1] ?? ''));
}

/** The words that start this program. A link on PATH is preferred, for Krew's and npm's outlive an upgrade. */
export function ownCommand(env: NodeJS.ProcessEnv): string[] {
  const file = ownFile();
  if (!isStandalone && process.platform === 'win32') return [process.execPath, file];
  return [findExecutables(EXECUTABLE, env).find((path) => realpathSync(path) === file) ?? file];
}
