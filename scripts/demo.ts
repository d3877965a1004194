// Suspends and resumes a RayCluster on a local cluster, through the real kubectl. A stand-in plays its head.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { startCluster } from '../test/sandbox/cluster.ts';
import { rayCluster } from '../test/sandbox/manifests.ts';
import { preparePlugin } from '../test/sandbox/plugin.ts';
import { type Sandbox, openSandbox } from '../test/sandbox/sandbox.ts';
import { heads } from '../test/sandbox/stand-in-head.ts';
import { versions } from '../test/sandbox/tools.ts';
import { until } from '../test/sandbox/until.ts';
import type { User } from '../test/sandbox/user.ts';

const USAGE = `Usage: npm run demo [-- --keep]

  --keep  leave the cluster running afterwards, until Ctrl-C`;

const JOB_AGE_MS = 41 * 60_000;
const JOB_REMAINING_MS = 2000;

function readOptions(): { keep?: boolean } {
  try {
    const { values } = parseArgs({ options: { keep: { type: 'boolean' }, help: { type: 'boolean' } } });
    if (!values.help) return values;
    console.log(USAGE);
    return process.exit(0);
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${USAGE}`);
    return process.exit(2);
  }
}

async function createRayCluster({ api, startOperator, startCloud }: Sandbox): Promise<void> {
  await Promise.all([startOperator(), startCloud()]);
  await api.create(rayCluster('train', { workers: 2, gpus: 4, loadBalancer: true }));
  await until(async () => (await api.get('RayCluster', 'train')).status.state === 'ready');
  await until(async () => (await api.get('Service', 'train-head-svc')).status.loadBalancer.ingress);
}

/** On our own terminal, so that spinners and colours show. */
async function show(command: string, { env }: User, cwd: string, expected = 0): Promise<void> {
  console.log(`\n$ ${command}`);
  const { TERM, NO_COLOR, LANG } = process.env;
  const child = spawn(command, { cwd, shell: true, stdio: 'inherit', env: { TERM, NO_COLOR, LANG, ...env } });
  const [code] = await once(child, 'exit');
  if (code !== expected) throw new Error(`${command} exited with ${code}`);
}

async function tour(sandbox: Sandbox): Promise<User> {
  const job = { submission_id: 'fit-7', status: 'RUNNING', start_time: Date.now() - JOB_AGE_MS };
  const user = await sandbox.proxy(heads({ train: { jobs: [job], logs: { 'fit-7': 'epoch 3 of 3\n' } } }));
  const run = (words: string, expected?: number) =>
    show(`kubectl ray ${words}`, user, sandbox.directory, expected);

  await run('status');
  await run('suspend train', 1);
  setTimeout(() => Object.assign(job, { status: 'SUCCEEDED', end_time: Date.now() }), JOB_REMAINING_MS);
  await run('suspend train --when-idle --save-logs logs --reason lunch');
  await run('status train');
  await run('resume train');
  await run('status');
  return user;
}

async function keepRunning({ directory }: Sandbox, { env, kubeconfig }: User): Promise<void> {
  const file = join(directory, 'env.sh');
  const [bin] = env.PATH?.split(':') ?? [];
  writeFileSync(file, `export KUBECONFIG='${kubeconfig}' PATH='${bin}':"$PATH"\n`);
  console.error(`\nThe cluster is still running. To use it from another terminal:\n\n  . ${file}\n`);
  console.error('Ctrl-C stops it.');
  // The listener stays, because npm and tsx each pass the signal on.
  await new Promise((resolve) => process.on('SIGINT', resolve));
}

const { keep } = readOptions();
console.error(`Starting Kubernetes ${versions.kubernetes} and KubeRay ${versions.kuberay} on 127.0.0.1`);
const plugin = await preparePlugin();
const cluster = await startCluster();
const sandbox = await openSandbox(cluster.info, plugin.executable, 'ml');
try {
  await createRayCluster(sandbox);
  const user = await tour(sandbox);
  if (keep) await keepRunning(sandbox, user);
} finally {
  await sandbox.close();
  await cluster.stop();
  await plugin.remove();
}
