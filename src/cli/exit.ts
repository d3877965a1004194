import { ExitCode, UserError } from '../util/errors.ts';

/** `| head` is no reason to leave a change half made, nor to lose its exit code. */
export function tolerateClosedPipes(): void {
  process.stderr.on('error', () => {});
  // Ahead of oclif's listener, which rethrows the bare error.
  process.stdout.prependListener('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE')
      throw new UserError(`cannot write the output: ${error.message}`, ExitCode.failed);
  });
}

/** For output that would otherwise never end. */
export function exitOnceUnread(): void {
  process.stdout.once('error', () => process.exit(ExitCode.ok));
}

/** `process.exit` alone drops what a slow reader has not taken yet. */
export async function exitOnceFlushed(code: number): Promise<never> {
  await flush(process.stdout);
  // A failed write is announced a turn after its callback, and is reported on stderr.
  await new Promise(setImmediate);
  await flush(process.stderr);
  process.exit(code);
}

/** Bun does not queue an empty write. Node's `end` would shut down a socket that the calling shell still needs. */
function flush(stream: NodeJS.WriteStream): Promise<unknown> {
  return new Promise<unknown>((done) =>
    process.versions.bun ? stream.end(() => done(undefined)) : stream.write('', done),
  );
}
