/** The rules on what follows admission, held against the real operator and API server. */
import { expect } from 'vitest';
import { type Sandbox, test, until } from '../sandbox/index.ts';
import { applyBoth } from '../support/trials.ts';
import { gcsCases, podCases, portCases, submitterCases } from '../unit/validate/cases/running.ts';

const patiently = { timeout: 60_000, interval: 500 };

const warningsOf = async ({ api }: Sandbox, name: string) =>
  (await api.list('Event'))
    .filter(({ type, involvedObject }) => type === 'Warning' && involvedObject.name === name)
    .map(({ message }) => message)
    .join('\n');

test('the API server refuses the Pods of each invalid cluster, for that reason, and of no valid one', async ({
  sandbox,
}) => {
  const { api } = sandbox;
  const applied = await applyBoth(sandbox, podCases, 'RayCluster');
  const operator = await sandbox.startOperator('--reconcile-concurrency=4');
  const podsOf = async (name: string) => (await api.list('Pod', `ray.io/cluster=${name}`)).length;
  const logOf = (name: string) =>
    operator
      .log()
      .split('\n')
      .filter((line) => line.includes(`"${name}"`) && line.includes('"error"'))
      .join('\n');

  for (const { name, says } of applied) {
    if (says)
      await expect
        .poll(async () => `${name}: ${await warningsOf(sandbox, name)}${logOf(name)}`, patiently)
        .toMatch(says);
    else await expect.poll(async () => `${name}: ${await podsOf(name)}`, patiently).toBe(`${name}: 2`);
  }
  for (const { name } of applied.filter(({ says }) => says)) expect(await podsOf(name), name).toBeLessThan(2);
});

test("the API server refuses a submitter's Job that has no restart policy", async ({ sandbox }) => {
  await sandbox.startOperator();
  const [valid, invalid] = await applyBoth(sandbox, submitterCases, 'RayJob');

  await until(() => sandbox.api.find('Job', valid.name));
  await expect.poll(() => warningsOf(sandbox, invalid.name), patiently).toMatch(invalid.says!);
});

test.for(['RayJob', 'RayService'] as const)(
  'the operator gets no further with a %s that lacks a port',
  async (kind, { sandbox }) => {
    const operator = await sandbox.startOperator();
    const applied = await applyBoth(sandbox, portCases, kind);
    const logOf = (name: string) =>
      operator
        .log()
        .split('\n')
        .filter((line) => line.includes(`"${name}"`))
        .join('\n');
    const nextObject = (name: string) =>
      kind === 'RayJob' ? sandbox.api.find('Job', name) : sandbox.api.find('Service', `${name}-serve-svc`);

    for (const { name, says } of applied) {
      if (says) await until(() => says.test(logOf(name)), { ...patiently, what: `${says} of ${name}` });
      else await until(() => nextObject(name), { ...patiently, what: `${name} to go on` });
    }
  },
);

test('only a headless head Service leads to a GCS port that the head does not list', async ({ sandbox }) => {
  await sandbox.startOperator();
  const applied = await applyBoth(sandbox, gcsCases, 'RayCluster');
  const [valid, invalid] = await Promise.all(
    applied.map(({ name }) => until(() => sandbox.api.find('Service', `${name}-head-svc`))),
  );

  expect(valid.spec.clusterIP).toBe('None');
  expect(invalid.spec.clusterIP).not.toBe('None');
  expect(invalid.spec.ports.map(({ port }) => port)).not.toContain(6379);
});
