/** Nothing that a healthy object goes through needs attention, even for a moment. */

import { expect } from 'vitest';
import { rayCluster, rayCronJob, rayJob, rayService, test, until } from '../sandbox/index.ts';
import { onSlowNode, startSlowKubelet } from '../sandbox/kubelet.ts';
import { alarmsIn, watchStatus } from '../support/findings.ts';

const options = { workers: 1, loadBalancer: true };
const submitted = { workers: 1, spec: { submissionMode: 'K8sJobMode' } };

test.for([
  ['RayCluster', onSlowNode(rayCluster('it', options)), 'Ready'],
  ['RayJob', onSlowNode(rayJob('it', submitted)), 'Running'],
  ['RayService', onSlowNode(rayService('it', options)), 'Ready'],
] as const)(
  'a %s is created, scaled, suspended and resumed without an alarm',
  async ([kind, manifest, up], { sandbox }) => {
    const { api, ray, dashboard } = sandbox;
    startSlowKubelet(sandbox, { delayMs: 1200 });
    await Promise.all([sandbox.startOperator(), sandbox.startCloud(), sandbox.serveEndpoints('it')]);
    dashboard.setJobStatus('it', 'RUNNING');
    const seen = watchStatus(sandbox);
    const reaches = (phase: string, existing: number) =>
      until(() => seen().at(-1).phase === phase && seen().at(-1).pods.existing === existing, {
        timeout: 60_000,
        what: phase,
      });
    const scale = async (value: number) => {
      const [{ metadata }] = await api.list('RayCluster');
      await api.patch('RayCluster', metadata.name, [
        { op: 'replace', path: '/spec/workerGroupSpecs/0/replicas', value },
      ]);
      await reaches(up, value + 1);
    };

    await api.create(manifest);
    await reaches(up, 2);
    await scale(3);
    await scale(1);
    expect((await ray('suspend', 'it')).code).toBe(0);
    await reaches('Suspended', 0);
    expect((await ray('resume', 'it')).code).toBe(0);
    await reaches(up, 2);
    if (kind === 'RayJob') {
      dashboard.setJobStatus('it', 'SUCCEEDED');
      await until(async () => (await api.get('RayJob', 'it')).status.jobStatus === 'SUCCEEDED');
      const [submitter] = await api.list('Pod', 'job-name=it');
      await api.patchStatus('Pod', submitter.metadata.name, { phase: 'Succeeded' });
      await until(() => seen().at(-1).phase === 'Complete');
    }

    expect(seen().map(({ phase }) => phase)).toEqual(expect.arrayContaining(['Degraded', 'Suspending']));
    expect(alarmsIn(seen())).toEqual([]);
  },
);

test('so is a RayCronJob', async ({ sandbox }) => {
  await sandbox.startOperator();
  const seen = watchStatus(sandbox);
  await sandbox.api.create(rayCronJob('it'));
  for (const [verb, phase] of [
    ['suspend', 'Suspended'],
    ['resume', 'Scheduled'],
  ]) {
    expect((await sandbox.ray(verb, 'it')).code).toBe(0);
    await until(() => seen().at(-1).phase === phase);
  }
  expect(alarmsIn(seen())).toEqual([]);
});
