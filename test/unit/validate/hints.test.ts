import { expect, test } from 'vitest';
import { operatorRejections } from '../../../src/ray/state/validity.ts';
import { validate } from '../../../src/validate/index.ts';
import { build, manifestsOf } from './cases/build.ts';
import { RUNNING_TRIALS } from './cases/index.ts';

const WORKER = 'spec.workerGroupSpecs[0]';

test.for([
  ['RayCluster', 'groupRay.nodeSelector', `Move it under ${WORKER}.template.spec.`],
  ['RayCluster', 'group.tolerations', `Move it under ${WORKER}.template.spec.`],
  ['RayCluster', 'groupPod.volumeMounts', `Move it under ${WORKER}.template.spec.containers[0].`],
  ['RayCluster', 'groupRay.limits', `Move it under ${WORKER}.template.spec.containers[0].resources.`],
  ['RayJob', 'cluster.shutdownAfterJobFinishes', 'Move it under spec.'],
  ['RayJob', 'job.enableInTreeAutoscaling', 'Move it under spec.rayClusterSpec.'],
  ['RayJob', 'job.runtimeEnv', 'Use runtimeEnvYAML.'],
  ['RayJob', 'job.deletionPolicy', 'Use deletionStrategy.'],
  ['RayService', 'spec.serveConfig', 'Use serveConfigV2.'],
  ['RayService', 'spec.rayClusterSpec', 'Use rayClusterConfig.'],
  ['RayCluster', 'head.replicas', 'Remove it: there is always one head.'],
  ['RayCluster', 'group.min_replicas', 'Write minReplicas.'],
  ['RayCluster', 'groupPod.toleration', 'Write tolerations.'],
  ['RayCluster', 'groupPod.tolarations', 'Did you mean tolerations?'],
  ['RayCluster', 'groupRay.port', 'Write ports.'],
  ['RayCluster', 'group.image', `Move it under ${WORKER}.template.spec.containers[0].`],
  ['RayCluster', 'groupRay.resources.memory', 'Move it under limits or requests.'],
] as const)('in a %s, %s gets the fix "%s"', ([kind, path, fix]) => {
  const errors = validate(build(kind, { [path]: 'x' })).filter(({ severity }) => severity === 'error');
  expect(errors.map((error) => error.fix)).toEqual([fix]);
});

test('no rule on Pods or on Ray counts as a rejection by the operator, which suspend and resume go by', () => {
  const trials = RUNNING_TRIALS.filter(({ kind }) => kind !== 'RayCronJob');
  expect(trials.flatMap((trial) => operatorRejections(manifestsOf(trial, trial.kind).invalid))).toEqual([]);
});
