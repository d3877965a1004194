import { ExitCode, UserError } from '../util/errors.ts';

/** When a reader such as `head` closes the pipe, the command still finishes and gives its own exit code. */
export function tolerateClosedPipes(): void {
  process.stderr.on('error', () => {});
  // This listener must run before oclif's, which rethrows the error without an explanation.
  process.stdout.prependListener('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE')
      throw new UserError(`cannot write the output: ${error.message}`, ExitCode.failed);
  });
}

/** For `--watch`, which would otherwise run on with nobody reading. */
export function exitWhenOutputCloses(): void {
  process.stdout.once('error', () => process.exit(ExitCode.ok));
}

/** `process.exit` alone drops what a slow reader has not taken yet. */
export async function exitOnceFlushed(code: number): Promise<never> {
  await flush(process.stdout);
  // A failed write emits its error one turn after its callback, and stderr must still be open to report it.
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
