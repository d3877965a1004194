import { expect, test } from 'vitest';
import { acceleratorsOf, gpusIn } from '../../../src/ray/state/accelerators.ts';
import { desiredAmong, desiredPods } from '../../../src/ray/state/pods.ts';
import { heldBy } from '../../../src/ray/state/requests.ts';

const pod = (spec: object, more = {}): any => ({
  kind: 'Pod',
  metadata: {},
  spec: { nodeName: 'n', ...spec },
  ...more,
});
const asking = (limits: object, more = {}) => ({ name: 'c', resources: { limits }, ...more });

test.for([
  [{ replicas: 3, numOfHosts: 2 }, 7],
  [{ replicas: 1, minReplicas: 2 }, 3],
  [{ replicas: 9, maxReplicas: 4 }, 5],
  [{ replicas: 9, suspend: true }, 1],
  [{}, 1],
] as const)('a group %j makes %i desired Pods', ([group, count]) => {
  expect(desiredPods({ workerGroupSpecs: [group] })).toBe(count);
});

test("one group's surplus does not hide another's missing Pod", () => {
  const worker = pod({}, { metadata: { labels: { 'ray.io/group': 'a' } } });
  const workerGroupSpecs = ['a', 'b'].map((groupName) => ({ groupName, replicas: 1 }));
  expect(desiredAmong({ workerGroupSpecs }, [worker, worker])).toBe(1);
});

test('GPUs of any vendor count, and look-alikes do not', () => {
  const limits = {
    'nvidia.com/gpu': '1',
    'amd.com/gpu': '2',
    'nvidia.com/mig-1g.5gb': '4',
    'nvidia.com/gpumem': '8k',
    'google.com/tpu': '4',
  };
  expect(gpusIn(acceleratorsOf([pod({ containers: [asking(limits)] })]))).toBe(7);
});

test('a Pod holds nothing before it is scheduled, or after it has ended', () => {
  const containers = [asking({ cpu: '1' })];
  expect(
    heldBy(
      [pod({ containers, nodeName: undefined }), pod({ containers }, { status: { phase: 'Failed' } })],
      'cpu',
    ),
  ).toBe(0);
});

test('an init container runs beside the sidecars before it, and counts only if that is the most', () => {
  const spec = (init: string) => ({
    containers: [asking({ cpu: '500m' })],
    initContainers: [asking({ cpu: '1' }, { restartPolicy: 'Always' }), asking({ cpu: init })],
  });
  expect(['100m', '4'].map((init) => heldBy([pod(spec(init))], 'cpu'))).toEqual([1.5, 5]);
});

test.for([
  ['2Gi', 2 ** 31],
  ['1500M', 1.5e9],
  ['1e3', 1000],
] as const)('memory of %s', ([memory, bytes]) => {
  expect(heldBy([pod({ containers: [asking({ memory })] })], 'memory')).toBe(bytes);
});
