/**
 * Why work waits inside real Ray. The findings join Ray's nodes to a RayCluster's spec and Pods, so several
 * RayClusters lead to the one head here, whose node stands for any that has one GPU.
 */
import { expect } from 'vitest';
import type { Finding } from '../../src/model/report.ts';
import { rayCluster, type User } from '../sandbox/index.ts';
import { testWithRay } from '../sandbox/ray.ts';

const test = testWithRay({ gpus: 1 });

const autoscaling = { enableInTreeAutoscaling: true };

async function demandsOf({ ray }: User, name: string): Promise<Finding[]> {
  const { findings } = (await ray('status', name, '-o', 'json')).json.items[0];
  return findings.filter(({ id }: Finding) => id.startsWith('demand-'));
}

test('a task, actor, placement group or job that wants more than any node has is infeasible', async ({
  sandbox,
  head,
}) => {
  await head.attach(sandbox, rayCluster('train', { gpus: 8 }));
  const driver = await head.driver();

  for (const [noun, begin] of [
    ['task', driver.task],
    ['actor', driver.actor],
    ['placement group', driver.placementGroup],
    ['job', head.pendingJob],
  ] as const) {
    const { name, end } = await begin({ gpus: 16 });
    const message = `${noun} ${name} wants 16 GPUs on one node; the largest worker group has 8`;
    expect(await demandsOf(sandbox, 'train')).toMatchObject([
      { id: 'demand-infeasible', severity: 'error', message },
    ]);
    expect((await sandbox.ray('status', 'train')).stdout.replaceAll(/\s+/g, ' ')).toContain(message);
    await end();
  }
  expect(await demandsOf(sandbox, 'train')).toEqual([]);
});

test('a demand that only a new worker could meet needs scaling', async ({ sandbox, head }) => {
  await head.attach(sandbox, rayCluster('elastic', { workers: 0, gpus: 8, spec: autoscaling }));
  await head.attach(sandbox, rayCluster('fixed', { workers: 0, gpus: 8 }));
  const { name } = await (await head.driver()).task({ gpus: 4 });
  const wants = `task ${name} wants 4 GPUs and 1 CPU; worker group gpu`;

  expect(await demandsOf(sandbox, 'elastic')).toMatchObject([
    { id: 'demand-scaling', severity: 'info', message: `${wants} can meet that by scaling` },
  ]);
  expect(await demandsOf(sandbox, 'fixed')).toMatchObject([
    {
      id: 'demand-scaling',
      severity: 'warning',
      message: `${wants} could meet that by scaling, but autoscaling is off`,
    },
  ]);
});

test('a demand for a GPU that other work holds is at maxReplicas, or waits its turn', async ({
  sandbox,
  head,
}) => {
  const full = rayCluster('full', { workers: 1, spec: autoscaling });
  full.spec.workerGroupSpecs[0].maxReplicas = 1;
  await head.attach(sandbox, full);
  await head.attach(sandbox, rayCluster('fixed', { workers: 1 }));
  const driver = await head.driver();
  await driver.actor({ gpus: 1 });
  expect(await demandsOf(sandbox, 'full')).toEqual([]);

  const { name, end } = await driver.task({ gpus: 1, waits: true });
  const wants = `task ${name} wants 1 GPU and 1 CPU`;
  expect(await demandsOf(sandbox, 'full')).toMatchObject([
    { id: 'demand-at-max', severity: 'warning', message: `${wants}; worker group gpu is at maxReplicas` },
  ]);
  expect(await demandsOf(sandbox, 'fixed')).toMatchObject([
    { id: 'demand-waiting', severity: 'info', message: `${wants}, and waits its turn` },
  ]);
  await end();
});
