/** Clusters under the real operator, brought to the same state before each run. */
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '../test/sandbox/api.ts';
import type { Sandbox } from '../test/sandbox/sandbox.ts';
import { until } from '../test/sandbox/until.ts';

/** The operator looks at a cluster again 2 s after changing it. A run must not inherit that. */
const OPERATOR_REQUEUE = 2500;

export const namesOf = (count: number) => Array.from({ length: count }, (_, index) => `ray-${index}`);

/** Waits until the operator has given every cluster this condition, and has gone quiet. */
export async function settleOn({ api }: Sandbox, condition: string): Promise<void> {
  const hasIt = ({ status }: KubeObject) =>
    status?.conditions?.some((each: KubeObject) => each.type === condition && each.status === 'True');
  const what = `every cluster to be ${condition}`;
  await until(async () => (await api.list('RayCluster')).every(hasIt), {
    what,
    timeout: 1_800_000,
    interval: 1000,
  });
  await sleep(OPERATOR_REQUEUE);
}

export async function expectPods({ api }: Sandbox, count: number): Promise<void> {
  const phases = (await api.list('Pod')).map(({ status }) => status.phase);
  assert.deepEqual(phases, Array(count).fill('Running'));
}
