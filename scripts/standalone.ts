import { execFile } from 'node:child_process';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { EXECUTABLE } from '../src/util/program.ts';
import { ROOT } from './bundle.ts';

/** Each platform in Go's spelling, which Krew uses, with Bun's name for it. */
const BUN_TARGETS = {
  'darwin/amd64': 'bun-darwin-x64',
  'darwin/arm64': 'bun-darwin-arm64',
  'linux/amd64': 'bun-linux-x64',
  'linux/arm64': 'bun-linux-arm64',
  'windows/amd64': 'bun-windows-x64',
} as const;

export type Platform = keyof typeof BUN_TARGETS;

export const PLATFORMS = Object.keys(BUN_TARGETS) as Platform[];

export function asPlatform(name: string): Platform {
  if (Object.hasOwn(BUN_TARGETS, name)) return name as Platform;
  throw new Error(`no build for ${name}; there are ${PLATFORMS.join(', ')}`);
}

export function executableName(platform: Platform): string {
  return platform.startsWith('windows/') ? `${EXECUTABLE}.exe` : EXECUTABLE;
}

/** Joins the bundle's `code` to a runtime, in `directory`, and gives the executable's path. */
export async function compile(code: string, platform: Platform, directory: string): Promise<string> {
  const entry = 'kubectl-ray.cjs';
  await mkdir(directory, { recursive: true });
  await writeFile(join(directory, entry), code);
  await promisify(execFile)(
    join(ROOT, 'node_modules', 'bun', 'bin', 'bun.exe'),
    [
      'build',
      entry,
      '--compile',
      '--bytecode',
      // A command is short, so most of what the JIT would compile costs memory and never pays back.
      '--compile-jit-policy=8',
      `--target=${BUN_TARGETS[platform]}`,
      `--outfile=${executableName(platform)}`,
      '--packages=external',
      // Otherwise a `.env` in the user's working directory could choose the cluster, and a bunfig.toml run code.
      '--no-compile-autoload-dotenv',
      '--no-compile-autoload-bunfig',
    ],
    { cwd: directory },
  );
  await rm(join(directory, entry));
  return join(directory, executableName(platform));
}
