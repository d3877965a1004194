/** The harness itself: the plugin reaches real Ray through the API server, and each kind of work comes and goes. */
import { readFileSync, readdirSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { until } from '../sandbox/index.ts';
import { startRay, testWithRay } from '../sandbox/ray.ts';
import { HEAD_ADDRESS, requireClosedNetwork } from '../sandbox/ray/network.ts';

const test = testWithRay();

test('suspend is refused while a real job runs, and goes ahead once it has finished', async ({
  sandbox,
  head,
}) => {
  await head.attach(sandbox);
  const job = await head.runningJob();

  const refused = await sandbox.ray('suspend', 'train');
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining('job') });
  expect(await sandbox.writes()).toEqual([]);

  await job.end();
  const { logs } = await head.request('GET', `/api/jobs/${job.name}/logs`);
  expect(logs).toContain(job.prints.join('\n'));
  expect(await sandbox.ray('suspend', 'train')).toMatchObject({ code: 0 });
  expect(await sandbox.api.list('Pod')).toEqual([]);
});

test('endAll leaves no job, driver or actor', async ({ head }) => {
  await head.pendingJob();
  await (await head.driver()).actor({ gpus: 16 });
  const unfinished = async () => {
    const jobs: any[] = await head.request('GET', '/api/jobs/');
    const actors: any[] = (await head.request('GET', '/api/v0/actors')).data.result.result;
    const states = [...jobs.map(({ status }) => status), ...actors.map(({ state }) => state)];
    return states.filter((state) => /PENDING|RUNNING/.test(state)).toSorted();
  };
  expect(await unfinished()).toEqual(['PENDING', 'PENDING_CREATION', 'PENDING_CREATION', 'RUNNING']);

  await head.endAll();
  expect(await unfinished()).toEqual([]);
});

/** Every process of a head inherits the variable that names its directory. */
const processesOf = (directory: string) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`RAY_TMPDIR=${directory}\0`);
    } catch {
      return false;
    }
  });

test('a head with a token and another port is as its Pod says, and stops with all its work', async ({
  sandbox,
}) => {
  const head = await startRay({ token: true, port: 8266 });
  sandbox.defer(head.stop);
  const { pod, secret } = await head.attach(sandbox);
  await head.runningJob();
  await head.driver();

  expect(pod.spec.containers[0].args.join(' ')).toContain('--dashboard-port=8266');
  expect(atob((await sandbox.api.get('Secret', secret!)).data.auth_token)).toBe(head.token);
  const jobs = sandbox.api.path('Pod', `${pod.metadata.name}:8266/proxy/api/jobs/`);
  await expect(sandbox.api.request('GET', jobs)).rejects.toMatchObject({ code: 401 });

  expect(processesOf(head.directory)).not.toEqual([]);
  await head.stop();
  await until(() => processesOf(head.directory).length === 0);
});

describe('Ray is refused', () => {
  test.for([
    ['beside another device', ['lo', 'eth0'], [HEAD_ADDRESS], 'has eth0'],
    ['beside another address', ['lo'], [HEAD_ADDRESS, '192.0.2.1'], 'has 192.0.2.1'],
    ['on a machine that is merely offline', ['lo'], ['127.0.0.1'], `lacks ${HEAD_ADDRESS}`],
  ] as [string, string[], string[], string][])('%s', ([, devices, addresses, problem]) => {
    expect(() => requireClosedNetwork({ devices, addresses })).toThrow(problem);
  });
});
