import { expect } from 'vitest';
import { testWithCluster } from '../sandbox/index.ts';

const test = testWithCluster({ kuberay: false });

test.for(['status', 'suspend train', 'cleanup --yes'])(
  '%s says that KubeRay is not installed',
  async (command, { sandbox }) => {
    expect(await sandbox.ray(...command.split(' '))).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/^error: .*KubeRay is not installed; install it.*\n$/),
    });
  },
);
