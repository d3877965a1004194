import type { KubeRayVersion } from '../../model/validation.ts';
import type { Field } from '../field.ts';
import { type Rule, type RuleInfo, withDetail } from '../rule.ts';
import { since } from '../versions.ts';
import type { JobView, ObjectView } from '../views.ts';
import { whyNotAMap } from '../yaml/embedded.ts';
import { nameFormatRule, nameLengthRule, restartsInPlace } from './common.ts';
import { kubernetesAuth } from './security.ts';

function interactiveMode(version: KubeRayVersion): string {
  return since(version, '1.3') ? 'InteractiveMode' : 'UserMode';
}

function submissionModes({ version }: JobView): string[] {
  const sidecar = since(version, '1.5') ? ['SidecarMode'] : [];
  return ['K8sJobMode', 'HTTPMode', interactiveMode(version), ...sidecar];
}

function retries({ spec }: JobView): Field | undefined {
  const limit = spec.get('backoffLimit');
  return limit.if(limit.number > 0);
}

function minimumRule(id: string, by: RuleInfo['by'], key: string, minimum: 0 | 1): Rule<JobView> {
  return {
    id,
    by,
    message: `${key} is ${minimum === 0 ? 'negative' : 'not positive'}`,
    fix: `Use ${minimum} or more, or remove it.`,
    check: ({ spec }) => spec.get(key).if(spec.get(key).number < minimum),
  };
}

/** For a RayJob as a whole. */
export const jobRules: readonly Rule<ObjectView>[] = [
  nameLengthRule('job-name-length', { reconciler: '1.4', webhook: '1.7' }, 47),
  nameFormatRule('job-name-format', { reconciler: '1.4', webhook: '1.7' }),
  {
    id: 'job-waiting-mode',
    by: { reconciler: '1.2.2' },
    message: 'the job is Waiting, which only an interactive job can be',
    fix: 'Put submissionMode back, or create the job again.',
    check: ({ root, spec, version }) =>
      spec.get('submissionMode').text !== interactiveMode(version) &&
      root.get('status', 'jobDeploymentStatus').ifEquals('Waiting'),
  },
];

/** For the spec of a RayJob, and the template of a RayCronJob. */
export const jobSpecRules: readonly Rule<JobView>[] = [
  {
    id: 'job-suspend-shutdown',
    by: { reconciler: '1.1' },
    message: 'a job cannot be suspended without shutdownAfterJobFinishes',
    fix: 'Set shutdownAfterJobFinishes: true.',
    check: ({ spec, shutsDown }) => !shutsDown && spec.get('suspend').ifTrue,
  },
  {
    id: 'job-suspend-selector',
    by: { reconciler: '1.1' },
    message: 'a job with clusterSelector cannot be suspended',
    fix: 'Remove suspend, or give the job its own rayClusterSpec instead.',
    check: ({ spec, hasSelector }) => hasSelector && spec.get('suspend').ifTrue,
  },
  {
    id: 'job-no-cluster',
    by: { reconciler: '1.1' },
    message: 'the job has no cluster to run on',
    fix: 'Add rayClusterSpec or clusterSelector.',
    check: ({ spec, hasSelector, cluster }) => spec.if(!hasSelector && !cluster),
  },
  {
    id: 'job-selector-name',
    by: { reconciler: '1.5' },
    message: 'clusterSelector names no cluster',
    fix: "Set its key ray.io/cluster to the RayCluster's name; other keys are not read.",
    check: ({ spec, hasSelector }) => hasSelector && spec.get('clusterSelector', 'ray.io/cluster').ifNoText,
  },
  {
    id: 'job-selector-sidecar',
    by: { reconciler: '1.5' },
    message: 'a job with clusterSelector cannot use SidecarMode',
    fix: 'Use K8sJobMode or HTTPMode.',
    check: ({ spec, hasSelector }) => hasSelector && spec.get('submissionMode').ifEquals('SidecarMode'),
  },
  {
    id: 'job-selector-retry',
    by: { reconciler: '1.6' },
    message: 'a job with clusterSelector cannot be retried',
    fix: 'Remove backoffLimit.',
    check: (job) => job.hasSelector && retries(job),
  },
  {
    id: 'job-interactive-retry',
    by: { reconciler: '1.4' },
    message: 'a job in InteractiveMode cannot be retried',
    fix: 'Remove backoffLimit.',
    check: (job) => job.mode === 'InteractiveMode' && retries(job),
  },
  {
    id: 'job-sidecar-submitter',
    by: { reconciler: '1.5' },
    message: 'SidecarMode has no submitter Pod to configure',
    fix: 'Remove this field, or use K8sJobMode.',
    check: ({ spec, mode }) =>
      mode === 'SidecarMode' && [spec.get('submitterPodTemplate').ifSet, spec.get('submitterConfig').ifSet],
  },
  {
    id: 'job-sidecar-restart',
    by: { reconciler: '1.5' },
    message: 'SidecarMode needs a head with the restartPolicy Never',
    fix: 'Use Never, or remove it.',
    check: ({ cluster, mode }) => mode === 'SidecarMode' && cluster && restartsInPlace(cluster.head),
  },
  {
    id: 'job-k8s-auth',
    by: { reconciler: '1.6' },
    message: 'a job cannot use Kubernetes token authentication',
    fix: 'Remove enableK8sTokenAuth.',
    check: ({ cluster }) => kubernetesAuth(cluster),
  },
  {
    id: 'job-idle-termination',
    by: { reconciler: '1.8' },
    message: 'a job cannot use idle termination',
    fix: 'Remove it, and use shutdownAfterJobFinishes or activeDeadlineSeconds.',
    check: ({ cluster }) => cluster?.spec.get('idleTerminationOptions').ifSet,
  },
  {
    id: 'job-runtime-env',
    by: { reconciler: '1.1' },
    message: 'runtimeEnvYAML is not a YAML map',
    fix: 'Write it as a block of keys such as pip, env_vars and working_dir.',
    check: ({ spec }) => withDetail(spec.get('runtimeEnvYAML'), whyNotAMap(spec.get('runtimeEnvYAML').text)),
  },
  minimumRule('job-active-deadline', { reconciler: '1.1' }, 'activeDeadlineSeconds', 1),
  minimumRule('job-prerun-deadline', { reconciler: '1.6', crd: '1.6' }, 'preRunningDeadlineSeconds', 1),
  minimumRule('job-backoff-negative', { reconciler: '1.2' }, 'backoffLimit', 0),
  minimumRule('job-ttl-negative', { reconciler: '1.4' }, 'ttlSecondsAfterFinished', 0),
  {
    id: 'job-ttl-shutdown',
    by: { reconciler: '1.4' },
    message: 'ttlSecondsAfterFinished needs shutdownAfterJobFinishes',
    fix: 'Set shutdownAfterJobFinishes: true.',
    check: ({ spec, shutsDown }) =>
      !shutsDown && [spec.get('ttlSecondsAfterFinished')].filter(({ number }) => number > 0),
  },
  {
    id: 'job-keeps-cluster',
    by: { advice: '1.1' },
    message: 'the cluster will keep running after the job finishes',
    fix: 'Set shutdownAfterJobFinishes: true, and ttlSecondsAfterFinished to keep it for a while.',
    check: ({ spec, cluster, hasSelector, shutsDown }) => {
      const hasPolicy = spec.get('deletionStrategy').isSet || spec.get('deletionPolicy').isSet;
      return spec.get('shutdownAfterJobFinishes').if(!!cluster && !hasSelector && !shutsDown && !hasPolicy);
    },
  },
  {
    id: 'job-unused-cluster-spec',
    by: { advice: '1.1' },
    message: 'no cluster is made from rayClusterSpec while clusterSelector is set',
    fix: 'Remove one of the two.',
    check: ({ cluster, hasSelector }) => hasSelector && cluster?.spec,
  },
  {
    id: 'job-submission-mode',
    by: { advice: '1.1' },
    message: 'the submission mode is unknown, so nothing will submit the job',
    fix: 'Correct submissionMode.',
    check: (job) =>
      !submissionModes(job).includes(job.mode) && {
        at: job.spec.get('submissionMode'),
        detail: `this version has ${submissionModes(job).join(', ')}`,
      },
  },
];
