import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, isAbsolute, join, resolve } from 'node:path';

/** Every executable that `command` can mean, in the order in which a shell would try them. */
export function findExecutables(command: string, env: NodeJS.ProcessEnv): string[] {
  // As in Go, relative PATH entries are passed over: the working directory must not supply programs.
  const places =
    basename(command) === command
      ? (env.PATH ?? '')
          .split(delimiter)
          .filter((directory) => isAbsolute(directory))
          .map((directory) => join(directory, command))
      : [resolve(command)];
  return places
    .flatMap((place) => suffixes(command, env).map((suffix) => place + suffix))
    .filter(isExecutable);
}

function suffixes(command: string, env: NodeJS.ProcessEnv): string[] {
  if (process.platform !== 'win32') return [''];
  const known = (env.PATHEXT ?? '.com;.exe;.bat;.cmd').toLowerCase().split(';');
  return known.some((suffix) => command.toLowerCase().endsWith(suffix)) ? [''] : known;
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
