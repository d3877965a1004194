import { testWithCluster } from '../sandbox/index.ts';
import { KUBERAY_TRIALS } from '../unit/validate/cases/index.ts';
import { expectSameVerdicts } from '../unit/validate/cases/verdicts.ts';

const test = testWithCluster({ kuberay: '1.5.0' });

test.for(['RayCluster', 'RayJob', 'RayService'])(
  'KubeRay 1.5 judges each %s as the rules do',
  async (kind, { sandbox }) => {
    const trials = KUBERAY_TRIALS.filter(
      (trial) => trial.kind === kind && !['kind-unknown', 'api-version-old'].includes(trial.id),
    );
    // The words are those of 1.8.
    await expectSameVerdicts(
      sandbox,
      trials.map((trial) => ({ ...trial, says: undefined })),
      {
        version: [1, 5, 0],
        gates: { RayJobDeletionPolicy: true, RayServiceIncrementalUpgrade: false },
      },
    );
  },
);
