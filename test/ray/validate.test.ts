/** The rules on Ray, held against the command lines that the real operator writes, a real shell and Ray's own parsers. */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { until } from '../sandbox/index.ts';
import { testWithRay } from '../sandbox/ray.ts';
import { tools } from '../sandbox/tools.ts';
import { type Applied, applyBoth } from '../support/trials.ts';
import { startCases, submitCases } from '../unit/validate/cases/running.ts';

const test = testWithRay();

const PARSE_ONLY = fileURLToPath(new URL('parse_only.py', import.meta.url));

async function expectVerdict({ name, says }: Applied, line: string, directory: string): Promise<void> {
  const { python } = await tools.ray();
  const env = { PYTHON: python, PARSE_ONLY, HOME: directory };
  const script = `ray() { "$PYTHON" "$PARSE_ONLY" "$@"; }\n${line}`;
  const { stdout, stderr } = spawnSync('/bin/bash', ['-c', script], {
    env,
    cwd: directory,
    encoding: 'utf8',
  });
  expect(stdout + stderr, `${name}: ${line}`).toMatch(says ?? /^accepted$/m);
  if (says) expect(stdout).not.toContain('accepted');
}

test('ray start takes the valid start parameters, and no invalid one', async ({ sandbox }) => {
  await sandbox.startOperator();
  for (const applied of await applyBoth(sandbox, startCases, 'RayCluster')) {
    const selector = `ray.io/cluster=${applied.name},ray.io/node-type=head`;
    const head = await until(async () => (await sandbox.api.list('Pod', selector))[0]);
    await expectVerdict(
      applied,
      /ray start .*/s.exec(head.spec.containers[0].args[0])![0],
      sandbox.directory,
    );
  }
});

test('ray job submit takes the valid jobs, and no invalid one', async ({ sandbox }) => {
  await sandbox.startOperator('--reconcile-concurrency=4');
  for (const applied of await applyBoth(sandbox, submitCases, 'RayJob')) {
    const { spec } = await until(() => sandbox.api.find('Job', applied.name), { timeout: 60_000 });
    await expectVerdict(
      applied,
      /ray job submit .*? ;/s.exec(spec.template.spec.containers[0].args[0])![0],
      sandbox.directory,
    );
  }
});
