import { type ChildProcess, spawn } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

export type Env = Record<string, string | undefined>;

/**
 * Runs a shell command if this process dies before calling the returned function.
 *
 * Signal handlers cannot promise that: SIGKILL skips them, and vitest ends its workers without notice. A
 * shell that waits on a pipe from us, outside our process group, notices every kind of death.
 */
export function ifAbandoned(script: string, ...args: string[]): () => void {
  const guard = spawn('/bin/sh', ['-c', `read -r _ || { ${script}; }`, 'sandbox-guard', ...args], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  guard.unref();
  (guard.stdin as Socket).unref();
  return () => void (guard.stdin.writableEnded || guard.stdin.end('\n'));
}

/** Removes `path` if this process dies first. The pause lets programs that write there be killed. */
export const removeIfAbandoned = (path: string) => ifAbandoned('sleep 1; rm -rf -- "$1"', path);

export function temporaryDirectory(purpose: string): { path: string; remove(): Promise<void> } {
  const path = mkdtempSync(join(tmpdir(), `kubectl-ray-${purpose}-`));
  const release = removeIfAbandoned(path);
  return { path, remove: () => rm(path, { recursive: true, force: true }).then(release) };
}

/** Ties a child that leads its own process group to our lifetime. */
function supervise(child: ChildProcess): void {
  if (child.pid !== undefined) child.once('exit', ifAbandoned('kill -s KILL -- "-$1"', String(child.pid)));
}

export interface RunOptions {
  env?: Env;
  cwd?: string;
  /** Written to standard input, which is then closed. */
  input?: string | Buffer;
}

export interface Result {
  /** Null if a signal ended the program. */
  code: number | null;
  signal: NodeJS.Signals | null;
  stdout: string;
  stderr: string;
  /** Standard output as JSON. Reading it throws, showing both streams, if it is something else. */
  readonly json: any;
}

export interface Running {
  child: ChildProcess;
  /** The output so far. */
  readonly stdout: string;
  readonly stderr: string;
  kill(signal?: NodeJS.Signals): void;
  result: Promise<Result>;
}

export function start(command: string, args: readonly string[], options: RunOptions = {}): Running {
  const child = spawn(command, args, { env: options.env, cwd: options.cwd, detached: true });
  supervise(child);
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => (output[stream] += text));
  }
  // A program may exit without reading its input.
  child.stdin.on('error', () => {}).end(options.input);
  return {
    child,
    get stdout() {
      return output.stdout;
    },
    get stderr() {
      return output.stderr;
    },
    kill: (signal) => void child.kill(signal),
    result: new Promise((resolve, reject) => {
      child.once('error', reject);
      child.once('close', (code, signal) => resolve(withJson({ code, signal, ...output })));
    }),
  };
}

/** `json` is inherited, so that comparing or printing a result does not parse it. */
const resultPrototype = {
  get json(): unknown {
    const { code, stdout, stderr } = this as unknown as Result;
    try {
      return JSON.parse(stdout);
    } catch {
      throw new Error(`stdout is not JSON (exit ${code}):\n${stdout}\n${stderr}`);
    }
  },
};

const withJson = (result: Omit<Result, 'json'>): Result =>
  Object.assign(Object.create(resultPrototype), result);

/** Runs a program that has to succeed, and gives its standard output. */
export async function run(command: string, args: readonly string[], options?: RunOptions): Promise<string> {
  const { code, signal, stdout, stderr } = await start(command, args, options).result;
  if (code === 0) return stdout;
  throw new Error(
    `${[basename(command), ...args].join(' ')} ended with ${code ?? signal}\n${stdout}${stderr}`,
  );
}

/** A server that logs to a file and runs until it is stopped or we die. */
export class Daemon {
  readonly #child: ChildProcess;
  readonly #exited: Promise<unknown>;
  readonly #log: string;
  #running = true;

  constructor(command: string, args: readonly string[], { log, env = {} }: { log: string; env?: Env }) {
    const file = openSync(log, 'w');
    this.#log = log;
    this.#child = spawn(command, args, { env, detached: true, stdio: ['ignore', file, file] });
    closeSync(file);
    supervise(this.#child);
    this.#exited = new Promise((resolve) => this.#child.once('exit', resolve).once('error', resolve)).then(
      () => (this.#running = false),
    );
  }

  log(): string {
    return readFileSync(this.#log, 'utf8');
  }

  /** Polls `isReady`, and gives up at once if the server exits. A failure quotes the end of its log. */
  async ready(isReady: () => unknown, timeout = 90_000): Promise<void> {
    const deadline = Date.now() + timeout;
    while (this.#running && Date.now() < deadline) {
      if (
        await Promise.resolve()
          .then(isReady)
          .catch(() => false)
      )
        return;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    const problem = this.#running ? `was not ready after ${timeout / 1000}s` : 'exited';
    await this.stop();
    throw new Error(`${basename(this.#child.spawnfile)} ${problem}:\n${this.log().slice(-4000)}`);
  }

  pause(): void {
    this.#child.kill('SIGSTOP');
  }

  continue(): void {
    this.#child.kill('SIGCONT');
  }

  /** Nothing here holds data worth a graceful shutdown, and SIGKILL also ends a paused process. */
  async stop(): Promise<void> {
    this.#child.kill('SIGKILL');
    await this.#exited;
  }
}
