// Runs `npm ci` unless node_modules already matches the lockfile. Plain JavaScript, since it has to work
// before anything is installed.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const readJson = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8'));

function installedVersion(path) {
  try {
    return readJson(`${path}/package.json`).version;
  } catch {
    return undefined;
  }
}

// Optional packages are other platforms' binaries, and are expected to be missing.
const isCurrent = Object.entries(readJson('package-lock.json').packages).every(
  ([path, { version, optional }]) => path === '' || optional || installedVersion(path) === version,
);

if (!isCurrent) {
  // Under `npm install --global` or NODE_ENV=production, npm would inherit settings that leave the build
  // tools out. Standard output belongs to the command that we run before.
  const flags = ['--include=dev', '--global=false', '--location=project', '--no-audit', '--no-fund'];
  const { status } = spawnSync(`npm ci ${flags.join(' ')}`, { cwd: root, shell: true, stdio: [0, 2, 2] });
  process.exitCode = status ?? 1;
}
