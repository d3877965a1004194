import type { Field } from '../field.ts';
import type { Rule } from '../rule.ts';
import { type Cluster, type Group, rayAtLeast, restartsInPlace } from '../subjects.ts';
import { since } from '../versions.ts';
import { UNBOUNDED } from './groups.ts';

const V2_ENV = 'RAY_enable_autoscaler_v2';
const ENABLE_V2 = 'Set enableInTreeAutoscaling: true and autoscalerOptions.version: v2.';

/** Of several variables with that name, the operator reads the first. */
function v2Variable({ head }: Cluster): Field | undefined {
  const [variable] = head.env.named(V2_ENV);
  return variable?.if(['1', 'true'].includes(variable.get('value').text));
}

function statedVersion({ autoscaler }: Cluster): string {
  return autoscaler.get('version').text;
}

function usesV2(cluster: Cluster): boolean {
  return statedVersion(cluster) === 'v2' || v2Variable(cluster) !== undefined;
}

function priorities({ workers }: Cluster): Field[] {
  return workers.map(({ spec }) => spec.get('priority')).filter((priority) => priority.numberOr(0) !== 0);
}

function idleTimeouts({ workers }: Cluster): Field[] {
  return workers.map(({ spec }) => spec.get('idleTimeoutSeconds')).filter(({ isSet }) => isSet);
}

function idleTermination({ spec }: Cluster): Field | undefined {
  return spec.get('idleTerminationOptions').ifSet;
}

function holdsAccelerators({ container }: Group): boolean {
  const limits = container.get('resources', 'limits');
  return limits.keys.some((key) => /\/[gt]pu$/.test(key) && String(limits.get(key).value) !== '0');
}

export const autoscalingRules: readonly Rule<Cluster>[] = [
  {
    id: 'group-suspend-autoscaler',
    by: { reconciler: '1.3' },
    message: 'a worker group is suspended while autoscaling is on',
    fix: "Remove the group's suspend, and set its maxReplicas to 0 instead.",
    check: ({ autoscaling, workers }) => autoscaling && workers.map(({ spec }) => spec.get('suspend').ifTrue),
  },
  {
    id: 'group-idle-negative',
    by: { reconciler: '1.6' },
    message: "a group's idleTimeoutSeconds is negative",
    fix: 'Use 0 or more.',
    check: (cluster) => idleTimeouts(cluster).filter(({ number }) => number < 0),
  },
  {
    id: 'group-idle-needs-v2',
    by: { reconciler: '1.6' },
    message: "a group's idleTimeoutSeconds needs autoscaler v2",
    fix: ENABLE_V2,
    check: (cluster) => !usesV2(cluster) && idleTimeouts(cluster),
  },
  {
    id: 'group-priority-version',
    by: { reconciler: '1.7' },
    message: "a group's priority needs Ray 2.56 or later",
    fix: 'Set rayVersion to the version in the image, 2.56.0 or later.',
    check: (cluster) => !rayAtLeast(cluster, 2, 56) && priorities(cluster),
  },
  {
    id: 'group-priority-needs-v2',
    by: { reconciler: '1.7' },
    message: "a group's priority needs autoscaler v2",
    fix: ENABLE_V2,
    check: (cluster) => !usesV2(cluster) && priorities(cluster),
  },
  {
    id: 'autoscaler-env-unused',
    by: { reconciler: '1.5' },
    message: `${V2_ENV} is on while autoscaling is off`,
    fix: 'Set enableInTreeAutoscaling: true, or remove the variable.',
    check: (cluster) => !cluster.autoscaling && v2Variable(cluster),
  },
  {
    id: 'autoscaler-version-twice',
    by: { reconciler: '1.4' },
    message: "the autoscaler's version is set twice",
    fix: `Remove ${V2_ENV}, and keep autoscalerOptions.version.`,
    check: ({ autoscaling, autoscaler, head }) =>
      autoscaling && autoscaler.get('version').isSet && head.env.named(V2_ENV),
  },
  {
    id: 'autoscaler-v2-restart',
    by: { reconciler: '1.4' },
    message: 'autoscaler v2 needs the restartPolicy Never',
    fix: 'Use Never, or remove it. From KubeRay 1.8, rayVersion 2.56.0 or later allows any policy.',
    check: (cluster) =>
      cluster.autoscaling &&
      statedVersion(cluster) === 'v2' &&
      !(since(cluster.version, '1.8') && rayAtLeast(cluster, 2, 56)) &&
      cluster.groups.map(restartsInPlace),
  },
  {
    id: 'autoscaler-v1-restart',
    by: { advice: '1.7' },
    message: 'under autoscaler v1, workers should have the restartPolicy Never',
    fix: 'Use Never, or remove it.',
    check: (cluster) =>
      cluster.autoscaling && statedVersion(cluster) === 'v1' && cluster.workers.map(restartsInPlace),
  },
  {
    id: 'autoscaler-idle-negative',
    by: { reconciler: '1.6' },
    message: "the autoscaler's idleTimeoutSeconds is negative",
    fix: 'Use 0 or more.',
    check: ({ autoscaler }) => [autoscaler.get('idleTimeoutSeconds')].filter(({ number }) => number < 0),
  },
  {
    id: 'autoscaler-reserved-env',
    by: { reconciler: '1.7' },
    message: 'KUBERAY_GEN_AUTOSCALER_START_CMD is reserved for the operator',
    fix: 'Remove the variable.',
    check: ({ autoscaler }) => autoscaler.get('env').named('KUBERAY_GEN_AUTOSCALER_START_CMD'),
  },
  {
    id: 'autoscaler-unbounded',
    by: { advice: '1.1' },
    message: 'a group with GPUs or TPUs can grow without limit',
    fix: 'Set maxReplicas.',
    check: ({ autoscaling, workers }) =>
      autoscaling &&
      workers
        .filter(holdsAccelerators)
        .map(({ spec }) => spec.get('maxReplicas'))
        .filter((max) => max.numberOr(UNBOUNDED) === UNBOUNDED),
  },
  {
    id: 'idle-termination-negative',
    by: { reconciler: '1.8' },
    message: 'the timeout of idle termination is negative',
    fix: 'Use 0 or more.',
    check: ({ spec }) =>
      [spec.get('idleTerminationOptions', 'timeoutSeconds')].filter(({ number }) => number < 0),
  },
  {
    id: 'idle-termination-autoscaler',
    by: { reconciler: '1.8' },
    message: 'idle termination needs autoscaling',
    fix: 'Set enableInTreeAutoscaling: true.',
    check: (cluster) => !cluster.autoscaling && idleTermination(cluster),
  },
  {
    id: 'idle-termination-needs-v2',
    by: { reconciler: '1.8' },
    message: 'idle termination needs autoscaler v2',
    fix: 'Set autoscalerOptions.version: v2.',
    check: (cluster) => !usesV2(cluster) && idleTermination(cluster),
  },
  {
    id: 'idle-termination-version',
    by: { reconciler: '1.8' },
    message: 'idle termination needs Ray 2.60 or later',
    fix: 'Set rayVersion to the version in the image, 2.60.0 or later.',
    check: (cluster) => !rayAtLeast(cluster, 2, 60) && idleTermination(cluster),
  },
];
