import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { projectRoot } from '../../sandbox/plugin.ts';
import { start } from '../../sandbox/process.ts';
import { until } from '../../sandbox/until.ts';

/** Starts a server in a temporary directory, pauses it, says where both are, and never cleans up. */
const CARELESS_OWNER = `
  import { Daemon, temporaryDirectory } from './test/sandbox/process.ts';
  const { path } = temporaryDirectory('test');
  const server = new Daemon('/bin/sh', ['-c', 'echo $$; exec sleep 600'], { log: path + '/log', env: process.env });
  await server.ready(() => server.log());
  server.pause();
  console.log(JSON.stringify({ path, pid: Number(server.log()) }));
`;

/** A container's first process may never reap an orphan, so a zombie counts as gone. */
async function isAlive(pid: number): Promise<boolean> {
  const { stdout } = await start('ps', ['-o', 'stat=', '-p', String(pid)]).result;
  return /^\s*[^Z\s]/.test(stdout);
}

test.for(['SIGINT', 'SIGKILL'] as const)('nothing outlives an owner that gets %s', async (signal) => {
  const flags = ['--import=tsx', '--input-type=module', `--eval=${CARELESS_OWNER}`];
  const owner = start(process.execPath, flags, { cwd: projectRoot });
  const { path, pid } = await until(() => JSON.parse(owner.stdout));
  expect([await isAlive(pid), existsSync(path)]).toEqual([true, true]);

  owner.kill(signal);

  await expect
    .poll(async () => [await isAlive(pid), existsSync(path)], { timeout: 30_000 })
    .toEqual([false, false]);
});
