import { type Case, env } from './build.ts';

const NAME = 'metadata.name';
const named = (length: number) => ({ [NAME]: 'n'.repeat(length) });

const nameCases = (kind: string, limit: number): Case[] => [
  { id: `${kind}-name-length`, invalid: named(limit + 1), valid: named(limit), says: /no more than/ },
  { id: `${kind}-name-format`, invalid: { [NAME]: '1st' }, valid: { [NAME]: 'a-1' }, says: /DNS1035/ },
  { id: `${kind}-name-format`, invalid: { [NAME]: 'ray.2' }, says: /DNS1035/ },
  {
    id: `${kind}-name-length`,
    given: { [NAME]: null },
    invalid: { 'metadata.generateName': `${'g'.repeat(limit - 5)}-` },
    valid: { 'metadata.generateName': `${'g'.repeat(limit - 6)}-` },
    says: /no more than/,
  },
];

const conditions = (suspended: string) => ({
  'status.conditions': [
    { type: 'RayClusterSuspending', status: 'True' },
    { type: 'RayClusterSuspended', status: suspended },
  ].map((each) => ({ ...each, reason: 'Test', message: '', lastTransitionTime: '2026-01-01T00:00:00Z' })),
});

// prettier-ignore
export const objectCases: Case[] = [
  { id: 'kind-unknown', invalid: { kind: 'Raycluster' } },
  { id: 'api-version-old', invalid: { apiVersion: 'ray.io/v1alpha1' } },
  { id: 'name-missing', invalid: { [NAME]: null }, says: /name or generateName is required/ },
  { id: 'metadata-format', invalid: { 'metadata.labels.team': 'a b' }, valid: { 'metadata.labels.team': 'A_b' }, says: /metadata.labels/ },
  { id: 'field-type', invalid: { 'group.replicas': 'two' }, says: /must be of type integer/ },
  { id: 'field-type', invalid: { 'head.rayStartParams.num-cpus': 0 }, valid: { 'head.rayStartParams.num-cpus': '0' }, says: /must be of type string/ },
  { id: 'field-type', invalid: { 'headRay.resources.limits.cpu': 0.5 }, valid: { 'headRay.resources.limits.cpu': '0.5' }, says: /limits.cpu/ },
  { id: 'field-required', invalid: { 'group.groupName': null }, says: /groupName: Required/ },
  { id: 'field-value', invalid: { 'headRay.resources.limits.memory': '2GB' }, valid: { 'headRay.resources.limits.memory': '2G' }, says: /should match/ },
  { id: 'field-value', invalid: { 'cluster.autoscalerOptions.upscalingMode': 'Fast' }, says: /Unsupported value/ },
  { id: 'field-unknown', invalid: { 'groupPod.toleration': [] }, valid: { 'groupPod.tolerations': [] }, says: /unknown field/ },
  { id: 'field-unknown', invalid: { 'groupRay.securityContext.fsGroup': 1 }, valid: { 'groupPod.securityContext.fsGroup': 1 }, says: /unknown field/ },
  { id: 'item-duplicate', invalid: { 'headRay.env': env('A', 'A') }, valid: { 'headRay.env': env('A', 'B') }, at: 'headRay.env.1.name', says: /Duplicate value/ },
  { id: 'item-duplicate', invalid: { 'headRay.ports': [{ containerPort: 80 }, { containerPort: 80, protocol: 'TCP' }] },
    valid: { 'headRay.ports': [{ containerPort: 80 }, { containerPort: 80, protocol: 'UDP' }] }, at: 'headRay.ports.1.containerPort', says: /Duplicate value/ },
  { id: 'field-version', version: [1, 7, 0], invalid: { 'cluster.idleSuspend': false } },
];

// prettier-ignore
export const clusterCases: Case[] = [
  ...nameCases('cluster', 53),
  { id: 'cluster-suspend-conditions', invalid: conditions('True'), valid: conditions('False'), says: /should not be both true/ },
  { id: 'cluster-upgrade-type', invalid: { 'spec.upgradeStrategy.type': 'Rolling' }, valid: { 'spec.upgradeStrategy.type': 'Recreate' },
    says: /Unsupported value/ },
  { id: 'cluster-upgrade-owned', given: { 'metadata.labels.ray|io/originated-from-crd': 'RayJob' },
    invalid: { 'spec.upgradeStrategy.type': 'None' }, valid: { 'spec.upgradeStrategy': {} }, says: /created by RayJob/ },
];

const SHUTDOWN = 'job.shutdownAfterJobFinishes';
const KEEPS = { [SHUTDOWN]: false };
const BORROWS = { cluster: null, 'job.clusterSelector': { 'ray.io/cluster': 'shared' } };
const MODE = 'job.submissionMode';
const SIDECAR = { [MODE]: 'SidecarMode' };
const RUNTIME_ENV = 'job.runtimeEnvYAML';

const runtimeEnv = (invalid: string, valid: string): Case => ({
  id: 'job-runtime-env',
  invalid: { [RUNTIME_ENV]: invalid },
  valid: { [RUNTIME_ENV]: valid },
  says: /failed to unmarshal RuntimeEnvYAML/,
});

const atLeast = (id: string, key: string, least: number, says: RegExp): Case => ({
  id,
  invalid: { [key]: least - 1 },
  valid: { [key]: least },
  says,
});

// prettier-ignore
export const jobCases: Case[] = [
  ...nameCases('job', 47),
  { id: 'job-waiting-mode', given: { 'status.jobDeploymentStatus': 'Waiting', 'job.jobId': 'x' }, invalid: { [MODE]: 'HTTPMode' },
    valid: { [MODE]: 'InteractiveMode' }, at: 'status.jobDeploymentStatus', says: /cannot be `Waiting`/ },
];

// prettier-ignore
export const jobSpecCases: Case[] = [
  { id: 'job-suspend-shutdown', given: { 'job.suspend': true }, invalid: KEEPS, at: 'job.suspend', says: /not allowed to be suspended/ },
  { id: 'job-suspend-selector', given: BORROWS, invalid: { 'job.suspend': true }, says: /doesn't support the suspend/ },
  { id: 'job-no-cluster', invalid: { cluster: null, 'job.clusterSelector': {} }, valid: BORROWS, at: 'job', says: /one of RayClusterSpec or/ },
  { id: 'job-selector-name', given: BORROWS, invalid: { 'job.clusterSelector': { app: 'shared' } },
    at: 'job.clusterSelector.ray|io/cluster', says: /should not be empty/ },
  { id: 'job-selector-sidecar', given: BORROWS, invalid: SIDECAR, says: /not supported in SidecarMode/ },
  { id: 'job-selector-retry', given: BORROWS, invalid: { 'job.backoffLimit': 1 }, valid: { 'job.backoffLimit': 0 }, says: /with ClusterSelector/ },
  { id: 'job-interactive-retry', given: { [MODE]: 'InteractiveMode' }, invalid: { 'job.backoffLimit': 1 }, says: /with InteractiveMode/ },
  { id: 'job-sidecar-submitter', given: SIDECAR, invalid: { 'job.submitterConfig': {} }, says: /SubmitterConfig/ },
  { id: 'job-sidecar-submitter', given: SIDECAR, invalid: { 'job.submitterPodTemplate': {} }, says: /SubmitterPodTemplate/ },
  { id: 'job-sidecar-restart', given: SIDECAR, invalid: { 'headPod.restartPolicy': 'Always' },
    valid: { 'headPod.restartPolicy': 'Never' }, says: /when using SidecarMode/ },
  runtimeEnv('- pip', '# nothing yet\n'),
  runtimeEnv('pip', 'null'),
  runtimeEnv('pip: [a, b', 'pip: [\n"a",\n"b"\n]\n'),
  runtimeEnv('a: "\\q"', 'a: "it\\\'s"'),
  runtimeEnv('a: b: c', 'a: 1\na: 2\n'),
  runtimeEnv('a:\n\tb: c', '{\n\t"pip": ["a"]\n}'),
  runtimeEnv('excludes:\n  - *.csv', 'a: &x 1\nb: *x\n'),
  runtimeEnv('working_dir: {{ .Values.dir }}', 'a: "one\ntwo"\n---\n- ignored\n'),
  atLeast('job-active-deadline', 'job.activeDeadlineSeconds', 1, /activeDeadlineSeconds must be/),
  atLeast('job-prerun-deadline', 'job.preRunningDeadlineSeconds', 1, /preRunningDeadlineSeconds/),
  atLeast('job-backoff-negative', 'job.backoffLimit', 0, /backoffLimit must be/),
  atLeast('job-ttl-negative', 'job.ttlSecondsAfterFinished', 0, /must be a non-negative/),
  { id: 'job-ttl-shutdown', given: KEEPS, invalid: { 'job.ttlSecondsAfterFinished': 1 }, says: /cannot have TTLSeconds/ },
  { id: 'job-keeps-cluster', invalid: { [SHUTDOWN]: null }, valid: { ...KEEPS, ...BORROWS } },
  { id: 'job-unused-cluster-spec', invalid: { 'job.clusterSelector': { 'ray.io/cluster': 'shared' } }, at: 'cluster' },
  { id: 'job-submission-mode', invalid: { [MODE]: 'HttpMode' }, valid: { [MODE]: 'HTTPMode' } },
];

const STRATEGY = 'job.deletionStrategy';
const RULES = `${STRATEGY}.deletionRules`;
const outcomes = (policy: string) => ({
  [STRATEGY]: { onSuccess: { policy }, onFailure: { policy: 'DeleteSelf' } },
});
const rule = (policy: string, ttlSeconds = 0, condition: object = { jobStatus: 'FAILED' }) => ({
  policy,
  condition: { ...condition, ttlSeconds },
});
const rules = (...all: object[]) => ({ ...KEEPS, [RULES]: all });
const ONE_RULE = rules(rule('DeleteSelf'));
const ON_SUCCESS = `${STRATEGY}.onSuccess`;

// prettier-ignore
export const deletionCases: Case[] = [
  { id: 'deletion-gate', closed: 'RayJobDeletionPolicy', invalid: outcomes('DeleteSelf'), says: /RayJobDeletionPolicy feature gate/ },
  { id: 'deletion-gate', kinds: ['RayJob'], version: [1, 4, 0], closed: 'RayJobDeletionPolicy', invalid: { 'job.deletionPolicy': 'DeleteSelf' } },
  { id: 'deletion-selector', given: BORROWS, invalid: outcomes('DeleteCluster'), valid: outcomes('DeleteSelf'),
    at: `${ON_SUCCESS}.policy`, says: /ClusterSelector mode doesn't support/ },
  { id: 'deletion-selector', given: BORROWS, invalid: rules(rule('DeleteWorkers')), valid: ONE_RULE, at: `${RULES}.0.policy`,
    says: /when ClusterSelector is set/ },
  { id: 'deletion-autoscaler', given: { 'cluster.enableInTreeAutoscaling': true }, invalid: rules(rule('DeleteWorkers')),
    valid: ONE_RULE, at: `${RULES}.0.policy`, says: /with autoscaling enabled/ },
  { id: 'deletion-none-shutdown', given: outcomes('DeleteNone'), invalid: {}, valid: KEEPS, at: `${ON_SUCCESS}.policy`, says: /'DeleteNone'/ },
  { id: 'deletion-none-shutdown', kinds: ['RayJob'], version: [1, 3, 0], invalid: { 'job.deletionPolicy': 'DeleteNone' } },
  { id: 'deletion-rules-shutdown', given: ONE_RULE, invalid: { [SHUTDOWN]: true }, at: RULES, says: /mutually exclusive/ },
  { id: 'deletion-mixed', given: ONE_RULE, invalid: { [`${ON_SUCCESS}.policy`]: 'DeleteSelf' }, at: RULES, says: /deletionStrategy: Invalid/ },
  { id: 'deletion-empty', invalid: { [STRATEGY]: {} }, says: /deletionStrategy: Invalid/ },
  { id: 'deletion-pair', given: outcomes('DeleteSelf'), invalid: { [`${STRATEGY}.onFailure`]: null }, at: ON_SUCCESS, says: /deletionStrategy: Invalid/ },
  { id: 'deletion-no-policy', given: outcomes('DeleteSelf'), invalid: { [ON_SUCCESS]: {} }, says: /cannot be unset/ },
  { id: 'deletion-condition', invalid: rules(rule('DeleteSelf', 0, {})), valid: rules(rule('DeleteSelf', 0, { jobDeploymentStatus: 'Failed' })),
    at: `${RULES}.0.condition`, says: /condition/ },
  { id: 'deletion-ttl-negative', given: ONE_RULE, invalid: { [`${RULES}.0.condition.ttlSeconds`]: -1 }, says: /ttlSeconds/ },
  { id: 'deletion-duplicate', given: ONE_RULE, invalid: { [`${RULES}.1`]: rule('DeleteSelf', 9) },
    valid: { [`${RULES}.1`]: rule('DeleteSelf', 9, { jobStatus: 'SUCCEEDED' }) }, says: /duplicate rule/ },
  { id: 'deletion-ttl-order', invalid: rules(rule('DeleteSelf', 8), rule('DeleteWorkers', 9)),
    valid: rules(rule('DeleteSelf', 9), rule('DeleteWorkers', 9), rule('DeleteNone', 1)), at: `${RULES}.0.condition.ttlSeconds`, says: /must be >=/ },
];

const TIMEOUT = 'metadata.annotations.ray|io/initializing-timeout';
const TYPE = 'spec.upgradeStrategy.type';
const OPTIONS = 'spec.upgradeStrategy.clusterUpgradeOptions';
const INCREMENTAL = {
  [TYPE]: 'NewClusterWithIncrementalUpgrade',
  'cluster.enableInTreeAutoscaling': true,
  [OPTIONS]: { stepSizePercent: 10, intervalSeconds: 1, gatewayClassName: 'istio' },
};

const timeout = (invalid: string, valid: string): Case => ({
  id: 'service-init-timeout',
  invalid: { [TIMEOUT]: invalid },
  valid: { [TIMEOUT]: valid },
  says: /initializing-timeout/,
});

const upgradeOption = (id: string, key: string, invalid: unknown, valid: unknown, says?: RegExp): Case => ({
  id,
  given: INCREMENTAL,
  invalid: { [`${OPTIONS}.${key}`]: invalid },
  valid: { [`${OPTIONS}.${key}`]: valid },
  says,
});

// prettier-ignore
export const serviceCases: Case[] = [
  ...nameCases('service', 47),
  timeout('1d', '1h.5m'),
  timeout('0', '+900'),
  timeout('-5m', ''),
  { id: 'service-head-name', invalid: { 'head.headService.metadata.name': 'x' }, valid: { 'head.headService.metadata': {} }, says: /should not be set/ },
  { id: 'service-upgrade-type', invalid: { [TYPE]: '' }, valid: { [TYPE]: 'NewCluster' }, says: /valid options are/ },
  { id: 'service-upgrade-type', version: [1, 4, 0], invalid: { [TYPE]: 'NewClusterWithIncrementalUpgrade' } },
  atLeast('service-deletion-delay', 'spec.rayClusterDeletionDelaySeconds', 0, /rayClusterDeletionDelaySeconds/),
  { id: 'service-serve-config', invalid: { 'spec.serveConfigV2': '- name: app' }, valid: { 'spec.serveConfigV2': 'applications: []' } },
  { id: 'service-cluster-suspend', invalid: { 'cluster.suspend': true } },
  { id: 'incremental-gate', closed: 'RayServiceIncrementalUpgrade', invalid: { [TYPE]: 'NewClusterWithIncrementalUpgrade' } },
  { id: 'incremental-autoscaler', given: INCREMENTAL, invalid: { 'cluster.enableInTreeAutoscaling': false }, at: TYPE, says: /Autoscaler is required/ },
  { id: 'incremental-options', given: INCREMENTAL, invalid: { [OPTIONS]: null }, at: TYPE, says: /ClusterUpgradeOptions are required/ },
  upgradeOption('incremental-surge', 'maxSurgePercent', 101, 100, /maxSurgePercent must be between/),
  upgradeOption('incremental-step', 'stepSizePercent', -1, 0, /stepSizePercent must be between/),
  { ...upgradeOption('incremental-step-surge', 'maxSurgePercent', 9, 10, /less than or equal/), at: `${OPTIONS}.stepSizePercent` },
  upgradeOption('incremental-interval', 'intervalSeconds', 0, 1, /intervalSeconds must be/),
  { ...upgradeOption('incremental-gateway', 'gatewayClassName', '', 'istio'), version: [1, 7, 0] },
  { ...upgradeOption('incremental-gateway-choice', 'gatewayRef', { name: 'shared' }, null, /gatewayRef/), at: OPTIONS },
];

const schedule = (invalid: string, valid: string): Case => ({
  id: 'cron-schedule',
  invalid: { 'spec.schedule': invalid },
  valid: { 'spec.schedule': valid },
  says: /invalid cron schedule/,
});

const timeZone = (invalid: string, valid: string): Case => ({
  id: 'cron-time-zone',
  invalid: { 'spec.timeZone': invalid },
  valid: { 'spec.timeZone': valid },
  says: /time ?zone/i,
});

// prettier-ignore
export const cronCases: Case[] = [
  { id: 'cron-name-length', invalid: named(37), valid: named(36), says: /no more than 36/ },
  { id: 'cron-job-names', invalid: { [NAME]: '3am' } },
  schedule('0 0 * * 7', '0 0 ? JAN-mar sun'),
  schedule('0 0 0 * * *', ' 5/15  0,,1 * * * '),
  schedule('*/0 * * * *', '*-9/90 +1 * * *'),
  schedule('0 22-2 * * *', '@midnight'),
  schedule('@every 1d', '@every 1h30m'),
  schedule('0 0 L * *', '@every -1s'),
  schedule(' @daily', '0 0 29 2 *'),
  { id: 'cron-schedule-tz', invalid: { 'spec.schedule': 'CRON_TZ=UTC 0 0 * * *' }, says: /cannot use TZ/ },
  { id: 'cron-schedule-never', invalid: { 'spec.schedule': '0 0 30 2 *' }, valid: { 'spec.schedule': '0 0 30 2 1' } },
  timeZone('Mars/Olympus', 'America/Argentina/Buenos_Aires'),
  timeZone('europe/berlin', 'Asia/Kolkata'),
  timeZone('PST', 'EST5EDT'),
  timeZone('+01:00', 'Etc/GMT-1'),
  timeZone('', 'Local'),
  { id: 'cron-template', invalid: { 'job.backoffLimit': -1 }, also: ['job-backoff-negative'], at: 'spec.jobTemplate', says: /invalid RayJob template/ },
  { id: 'cron-template-shape', invalid: { 'spec.jobTemplate': { entrypoint: 'x' } }, at: 'job', says: /unknown field "spec.jobTemplate.entrypoint"/ },
];
