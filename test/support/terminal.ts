import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stripVTControlCharacters } from 'node:util';
import type { Sandbox } from '../sandbox/index.ts';

/** Runs a command on a pseudo-terminal of this width, through util-linux's `script`. */
export function inTerminal(
  { env, defer }: Pick<Sandbox, 'env' | 'defer'>,
  columns: number,
  command: string,
  more = {},
) {
  const line = `stty cols ${columns} rows 50; exec kubectl-ray ${command}`;
  const child = spawn('script', ['-qefc', line, '/dev/null'], { env: { ...env, TERM: 'xterm', ...more } });
  defer(() => child.kill('SIGKILL'));
  let raw = '';
  child.stdout.setEncoding('utf8').on('data', (text) => (raw += text));
  // A spinner's frames are each wiped by a move to the first column.
  const screen = () =>
    raw
      .split('\r\n')
      .map((row) => stripVTControlCharacters(row.split('\u001b[1G').at(-1)!))
      .join('\n');
  return {
    raw: () => raw,
    screen,
    type: (keys: string) => child.stdin.write(keys),
    code: once(child, 'close').then(([code]) => code),
  };
}
