import { existsSync } from 'node:fs';
import { cp, symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run, temporaryDirectory } from './process.ts';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));

const BUILD_INPUTS = ['bin', 'scripts', 'src', 'package.json', 'tsconfig.json', 'LICENSE'];

/**
 * The executable under test: `KUBECTL_RAY_BIN`, or else a build of a private copy of the sources, which
 * editing or rebuilding the checkout during a run cannot disturb.
 */
export async function preparePlugin(): Promise<{ executable: string; remove(): Promise<void> }> {
  const given = process.env.KUBECTL_RAY_BIN;
  if (given) {
    if (!existsSync(given)) throw new Error(`KUBECTL_RAY_BIN names ${given}, which does not exist`);
    return { executable: resolve(given), remove: async () => {} };
  }
  const { path, remove } = temporaryDirectory('build');
  for (const input of BUILD_INPUTS)
    await cp(join(projectRoot, input), join(path, input), { recursive: true });
  await symlink(join(projectRoot, 'node_modules'), join(path, 'node_modules'));
  await run('npm', ['run', '--silent', 'build'], { cwd: path });
  return { executable: join(path, 'bin', 'run.js'), remove };
}
