import { type Case, type Edits, group } from './build.ts';

const KUEUE = 'kueue|x-k8s|io/';
const QUEUE = `metadata.labels.${KUEUE}queue-name`;
const ELASTIC = { [`metadata.annotations.${KUEUE}elastic-job`]: 'true' };
const AUTOSCALING = { 'cluster.enableInTreeAutoscaling': true };
const SELECTOR = { 'job.clusterSelector': { 'ray.io/cluster': 'shared' } };
const GATES = [{ name: 'kueue.x-k8s.io/elastic-job' }];

const groups = (count: number) => ({
  'cluster.workerGroupSpecs': Array.from({ length: count }, (_, index) => group(`g${index}`)),
});
const podSet = (place: string, name: string) =>
  `${place}.template.metadata.annotations.${KUEUE}podset-${name}`;
const REQUIRED = podSet('group', 'required-topology');
const SIZE = podSet('group', 'slice-size');
const LAYERS = podSet('group', 'slice-required-topology-constraints');
const GROUP = podSet('group', 'group-name');
const SLICED = {
  'group.replicas': 2,
  'group.numOfHosts': 2,
  [podSet('group', 'slice-required-topology')]: 'rack',
};
const PAIRED = {
  [GROUP]: 'pair',
  [REQUIRED]: 'rack',
  [podSet('head', 'group-name')]: 'pair',
  [podSet('head', 'required-topology')]: 'rack',
};

const value = (
  id: string,
  key: string,
  invalid: string,
  valid: string,
  says?: RegExp,
  given?: Edits,
): Case => ({
  id,
  given,
  invalid: { [key]: invalid },
  valid: { [key]: valid },
  says,
});
const layers = (...sizes: number[]) =>
  JSON.stringify(sizes.map((size, level) => ({ topology: `l${level}`, size })));

// prettier-ignore
const cases: Case[] = [
  { id: 'selector-with-spec', kinds: ['RayJob'], invalid: SELECTOR, says: /should not use an existing cluster/ },
  { id: 'selector-unmanaged', kinds: ['RayJob'], invalid: { ...SELECTOR, cluster: null, 'job.shutdownAfterJobFinishes': false }, at: QUEUE },
  { id: 'cluster-spec-required', kinds: ['RayJob'], invalid: { cluster: null }, at: 'job', also: ['job-no-cluster'], says: /rayClusterSpec is required/ },
  { id: 'shutdown-required', kinds: ['RayJob'], invalid: { 'job.shutdownAfterJobFinishes': null }, says: /should delete the cluster/ },
  { id: 'autoscaling-needs-elastic', invalid: AUTOSCALING, says: /enableInTreeAutoscaling/ },
  { id: 'autoscaling-needs-elastic', invalid: AUTOSCALING, valid: { ...AUTOSCALING, ...ELASTIC } },
  { id: 'max-worker-groups', kinds: ['RayCluster', 'RayService'], invalid: groups(8), valid: groups(7) },
  { id: 'max-worker-groups', kinds: ['RayJob'], invalid: groups(7), valid: groups(6) },
  { id: 'service-upgrade-needs-elastic', kinds: ['RayService'], kueueVersion: [0, 20, 0], invalid: { 'spec.upgradeStrategy': null }, valid: { 'spec.upgradeStrategy.type': 'None' } },
  value('head-name-reserved', 'group.groupName', 'head', 'heads', /reserved for the head group/),
  { id: 'elastic-gate-required', kinds: ['RayCluster'], given: { ...ELASTIC, 'headPod.schedulingGates': GATES },
    invalid: { 'groupPod.schedulingGates': null }, valid: { 'groupPod.schedulingGates': GATES } },
  { id: 'multikueue-no-autoscaling', kinds: ['RayCluster'], given: { ...ELASTIC, 'spec.managedBy': 'kueue.x-k8s.io/multikueue' }, invalid: AUTOSCALING },
  value('queue-name-format', QUEUE, 'Team_A', 'team.a', /queue-name/),
  value('prebuilt-name-format', `metadata.labels.${KUEUE}prebuilt-workload-name`, 'Built', 'built', /prebuilt-workload-name/),
  value('max-exec-time-format', `metadata.labels.${KUEUE}max-exec-time-seconds`, '0', '1', /greater than 0/),
  value('admission-gate-format', `metadata.annotations.${KUEUE}admission-gated-by`, 'a.io/x, a.io/x', 'a.io/x, a.io/y'),
  value('admission-gate-format', `metadata.annotations.${KUEUE}admission-gated-by`, 'budget', ''),
  { id: 'topology-single-mode', given: { [REQUIRED]: 'rack' }, invalid: { [podSet('group', 'preferred-topology')]: 'rack' }, says: /more than one topology/ },
  value('topology-value', REQUIRED, 'a rack', 'example.com/rack', /podset-required-topology/),
  value('topology-value', podSet('head', 'unconstrained-topology'), 'yes', 'T', /boolean/),
  value('topology-slice', SIZE, '5', '4', /pod set count 4/, SLICED),
  { id: 'topology-slice', invalid: { [SIZE]: '1' }, says: /may not be set when/ },
  { id: 'topology-group', invalid: { [GROUP]: 'alone', [REQUIRED]: 'rack' }, valid: PAIRED, says: /exactly 2 pod sets/ },
  { id: 'topology-group', given: PAIRED, invalid: { [REQUIRED]: 'block' }, at: GROUP, says: /consistent/ },
  value('topology-layers', LAYERS, layers(4, 3), layers(4, 2), undefined, { 'group.replicas': 4 }),
  value('topology-layers', LAYERS, '[{', layers(1), undefined, { 'group.replicas': 4 }),
];

export const kueueCases: Case[] = cases.map((each) => ({
  ...each,
  given: { [QUEUE]: 'team', ...each.given },
}));
