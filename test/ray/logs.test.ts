/** `--when-idle` and `--save-logs`, with real jobs. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { type Sandbox, until } from '../sandbox/index.ts';
import { type Head, startRay, testWithRay } from '../sandbox/ray.ts';

const test = testWithRay();

const everythingIn = (directory: string) =>
  readdirSync(directory, { recursive: true, encoding: 'utf8' }).map((path) => join(directory, path));

/** What `--save-logs logs` wrote. It must all be private, and in one folder that holds only what its list names. */
function savedIn({ directory, namespace }: Sandbox) {
  const all = everythingIn(directory);
  const parent = join(directory, 'logs', namespace, 'train');
  const [time] = readdirSync(parent);
  const folder = join(parent, time);
  const jobs: any[] = JSON.parse(readFileSync(join(folder, 'jobs.json'), 'utf8'));
  const folders = [join(directory, 'logs'), dirname(parent), parent, folder];
  const files = ['jobs.json', ...jobs.flatMap(({ log }) => log ?? [])].map((file) => join(folder, file));

  expect(Object.fromEntries(all.map((path) => [path, statSync(path).mode & 0o777]))).toEqual(
    Object.fromEntries([...folders.map((path) => [path, 0o700]), ...files.map((path) => [path, 0o600])]),
  );
  const logOf = (id: string) => readFileSync(join(folder, jobs.find((job) => job.id === id).log));
  return { jobs, logOf };
}

const logFileOf = ({ directory }: Head, id: string) =>
  join(directory, 'ray', 'session_latest', 'logs', `job-driver-${id}.log`);

async function startWaiting(sandbox: Sandbox, job: string) {
  const running = sandbox.spawnRay('suspend', 'train', '--when-idle', '--save-logs', 'logs');
  await until(() => (running.stdout + running.stderr).includes(`job ${job}`));
  return running;
}

test('a job may finish, what it printed is saved, and the cluster is suspended', async ({
  sandbox,
  head,
}) => {
  await head.attach(sandbox);
  const job = await head.runningJob();
  const running = await startWaiting(sandbox, job.name);
  expect(await sandbox.writes()).toEqual([]);

  await job.end();
  expect(await running.result).toMatchObject({ code: 0 });
  expect(await sandbox.api.list('Pod')).toEqual([]);
  const { jobs, logOf } = savedIn(sandbox);
  expect(jobs).toContainEqual({
    id: job.name,
    status: 'SUCCEEDED',
    startedAt: expect.any(String),
    endedAt: expect.any(String),
    log: `${job.name}.log`,
  });
  expect(logOf(job.name).toString()).toContain(job.prints.join('\n'));
});

test('Ctrl-C during the wait leaves nothing written', async ({ sandbox, head }) => {
  await head.attach(sandbox);
  const job = await head.runningJob();
  const running = await startWaiting(sandbox, job.name);

  running.kill('SIGINT');
  expect(await running.result).toMatchObject({ code: 130 });
  expect(await sandbox.writes()).toEqual([]);
  expect(everythingIn(sandbox.directory)).toEqual([]);
  expect(await head.request('GET', `/api/jobs/${job.name}`)).toMatchObject({ status: 'RUNNING' });
});

test('a log that is not UTF-8 is saved byte for byte', async ({ sandbox, head }) => {
  await head.attach(sandbox);
  // Long enough to come in many parts.
  const { name } = await head.endedJob(String.raw`seq 100000; printf 'caf\351 \377\n'`);

  expect(await sandbox.ray('suspend', 'train', '--save-logs', 'logs')).toMatchObject({ code: 0 });
  const saved = savedIn(sandbox).logOf(name).toString('latin1');
  expect(saved).toContain('\n100000\ncaf\xe9 \xff\n');
  expect(saved === readFileSync(logFileOf(head, name), 'latin1'), 'the same as the file in Ray').toBe(true);
});

test('whatever its id, a job has its own log in the folder', async ({ sandbox }) => {
  // A head of its own, since the jobs with a slash never end.
  const head = await startRay({ port: 8266 });
  sandbox.defer(head.stop);
  await head.attach(sandbox);
  const ids = ['..', 'two words', '100%', 'A', '%41', 'why?', 'a#b&c+d', 'übung-日本'];
  await Promise.all(ids.map((id) => head.endedJob('echo printed', id)));
  // Ray fails to make their logs' files, and yet lists them as pending.
  const unstarted = ['../x', 'a/b'];
  for (const id of unstarted) await expect(head.endedJob('true', id)).rejects.toThrow('FileNotFoundError');

  expect(await sandbox.ray('suspend', 'train', '--force', '--save-logs', 'logs')).toMatchObject({ code: 0 });
  const { jobs, logOf } = savedIn(sandbox);
  for (const id of ids) {
    expect(logOf(id).toString(), id).toMatch(/^printed$/m);
    expect(logOf(id).toString(), id).toBe(readFileSync(logFileOf(head, id), 'utf8'));
  }
  for (const id of unstarted)
    expect(jobs).toContainEqual(expect.objectContaining({ id, status: 'PENDING', log: null }));
});
