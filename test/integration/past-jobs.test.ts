/** Little is kept of a finished RayJob's spec, which must not show in any result. */
import { expect } from 'vitest';
import { rayJob, type Sandbox, test } from '../sandbox/index.ts';
import { itemOf } from '../support/assertions.ts';

async function createFinished({ api }: Sandbox, manifest) {
  await api.create(manifest);
  await api.patchStatus('RayJob', 'tune', { jobDeploymentStatus: 'Complete', jobStatus: 'SUCCEEDED' });
}

test('status still says what it asked for, and finds no fault in what was dropped', async ({ sandbox }) => {
  const job = rayJob('tune', { workers: 3, hosts: 2, gpus: 4 });
  const { workerGroupSpecs } = job.spec.rayClusterSpec;
  const sidecar = {
    name: 'watcher',
    restartPolicy: 'Always',
    resources: { limits: { 'nvidia.com/gpu': '1' } },
  };
  workerGroupSpecs[0].template.spec.initContainers = [sidecar];
  await createFinished(sandbox, job);

  const item = itemOf(await sandbox.ray('status', 'tune', '-o', 'json'));
  expect(item).toMatchObject({ phase: 'Complete', gpusWhenRunning: 30, findings: [] });
});

test('validate still reads all of it', async ({ sandbox }) => {
  const job = rayJob('tune', { spec: { runtimeEnvYAML: 'pip: [' } });
  await createFinished(sandbox, job);

  const { code, stdout } = await sandbox.ray('validate', 'rayjob/tune');
  expect(stdout).toContain('spec.runtimeEnvYAML');
  expect(stdout).toMatch(/\b1 error\b/);
  expect(code).toBe(1);
});
