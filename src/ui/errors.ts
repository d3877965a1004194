import { ExitCode, UserError } from '../util/errors.ts';
import { printable } from './text.ts';

/** The one place where an error becomes a line on stderr and an exit code. */
export function reportError(error: unknown): ExitCode {
  if (error instanceof UserError) {
    process.stderr.write(`error: ${printable(error.message)}\n`);
    return error.exitCode;
  }

  const trace = process.env.KUBECTL_RAY_DEBUG && error instanceof Error ? error.stack : undefined;
  const next = trace ? '' : '; this is a bug: run again with KUBECTL_RAY_DEBUG=1, and report what it prints';
  process.stderr.write(`error: unexpected ${printable(String(error))}${next}\n`);
  for (const line of trace?.split('\n') ?? []) process.stderr.write(`${printable(line)}\n`);
  return ExitCode.failed;
}

export function reportWarning(text: string): void {
  process.stderr.write(`warning: ${printable(text)}\n`);
}
