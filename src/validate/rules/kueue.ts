import type { KueueVersion } from '../../model/validation.ts';
import type { Field } from '../field.ts';
import { isDnsSubdomain, parseInteger } from '../formats.ts';
import { maxPodSets } from '../kueue-versions.ts';
import { type Rule, withDetail } from '../rule.ts';
import { atLeast } from '../versions.ts';
import type { ObjectView } from '../views.ts';

export const KUEUE_PREFIX = 'kueue.x-k8s.io/';
const ELASTIC = `${KUEUE_PREFIX}elastic-job`;

export type QueuedView = ObjectView & { readonly kueue?: KueueVersion };

/** Kueue's webhook enforces these rules, whatever the version of KubeRay. */
export function kueueRules(rules: readonly Omit<Rule<QueuedView>, 'by'>[]): Rule<QueuedView>[] {
  return rules.map((rule) => ({ ...rule, by: { kueue: '1.1' } }));
}

export function queueLabel(metadata: Field): Field {
  return metadata.get('labels', `${KUEUE_PREFIX}queue-name`);
}

function isElastic({ metadata }: ObjectView): boolean {
  return metadata.get('annotations', ELASTIC).text === 'true';
}

function autoscaling({ cluster }: ObjectView): Field | undefined {
  return cluster?.spec.get('enableInTreeAutoscaling').ifTrue;
}

const refusesRemoteAutoscaling = ({ kueue }: QueuedView): boolean =>
  !kueue || atLeast(kueue, 0, 19, 1) || (kueue[1] === 18 && kueue[2] >= 5);

function isAdmissionGate(gate: string): boolean {
  const [, domain] = /^([^/]+)\/[-\w/.~%!$&'()*+;=:]+$/.exec(gate) ?? [];
  return gate.length <= 63 && domain !== undefined && isDnsSubdomain(domain);
}

/** Kueue checks first where a job runs. Its other rules apply only if the job has a cluster of its own. */
export const placementRules = kueueRules([
  {
    id: 'selector-with-spec',
    message: 'Kueue refuses a job with both clusterSelector and rayClusterSpec',
    fix: 'Remove clusterSelector.',
    check: ({ job }) => job?.hasSelector && job.cluster && job.spec.get('clusterSelector'),
  },
  {
    id: 'selector-unmanaged',
    severity: 'warning',
    message: 'Kueue will not manage a job with clusterSelector, yet suspends it, which KubeRay finds invalid',
    fix: 'Remove the queue label, and put it on the RayCluster instead.',
    check: ({ job, metadata }) => job?.hasSelector && !job.cluster && queueLabel(metadata),
  },
  {
    id: 'cluster-spec-required',
    message: 'Kueue refuses a job without a cluster',
    fix: 'Add rayClusterSpec.',
    check: ({ job }) => job?.spec.if(!job.hasSelector && !job.cluster),
  },
]);

export const queueRules = kueueRules([
  {
    id: 'shutdown-required',
    message: 'Kueue refuses a job that keeps its cluster',
    fix: 'Set shutdownAfterJobFinishes: true.',
    check: ({ job }) => job?.spec.get('shutdownAfterJobFinishes').if(!job.shutsDown),
  },
  {
    id: 'autoscaling-needs-elastic',
    message: 'Kueue allows autoscaling only in elastic workloads',
    fix: `Turn it off, or add the annotation ${ELASTIC}: "true" (Kueue's gate ElasticJobsViaWorkloadSlices).`,
    check: (queued) => !isElastic(queued) && autoscaling(queued),
  },
  {
    id: 'max-worker-groups',
    message: 'there are too many worker groups for Kueue',
    fix: 'Merge some groups. Kueue allows 7, from 0.18 on 9, and from 0.19 on 17; see --kueue-version.',
    check({ cluster, job, kueue }) {
      // The webhook does not count the submitter, and Kueue then cannot make the Workload.
      const hasSubmitter = job?.mode === 'K8sJobMode';
      const most = maxPodSets(kueue) - 1 - Number(hasSubmitter);
      const detail = `it allows at most ${most}${hasSubmitter ? ' beside a submitter' : ''}`;
      return (
        cluster && withDetail(cluster.spec.get('workerGroupSpecs'), cluster.workers.length > most && detail)
      );
    },
  },
  {
    id: 'service-upgrade-needs-elastic',
    // From its release notes; no such release was run.
    severity: 'warning',
    message:
      'from 0.20 on, Kueue refuses a RayService that upgrades beside its old cluster, unless it is elastic',
    fix: `Set upgradeStrategy.type: None, or add the annotation ${ELASTIC}: "true".`,
    check: (queued) =>
      queued.root.get('kind').text === 'RayService' &&
      queued.kueue !== undefined &&
      atLeast(queued.kueue, 0, 20) &&
      !isElastic(queued) &&
      queued.spec.get('upgradeStrategy', 'type').text !== 'None' &&
      queued.spec.get('upgradeStrategy'),
  },
  {
    id: 'head-name-reserved',
    message: 'Kueue reserves the group name head',
    fix: 'Rename the group.',
    check: ({ cluster }) =>
      cluster?.workers.map(({ spec }) => spec.get('groupName')).filter(({ text }) => text === 'head'),
  },
  {
    id: 'elastic-gate-required',
    // Kueue's mutating webhook adds the gate, but only on creation.
    severity: 'warning',
    message: "an elastic RayCluster's template lacks Kueue's scheduling gate, so Kueue may refuse updates",
    fix: `Add ${ELASTIC} to schedulingGates. Kueue does so only when the cluster is created.`,
    check: (queued) =>
      isElastic(queued) &&
      queued.cluster?.embedded === false &&
      queued.cluster.groups
        .map(({ pod }) => pod.get('schedulingGates'))
        .filter((gates) => gates.named(ELASTIC).length === 0),
  },
  {
    id: 'multikueue-no-autoscaling',
    message: 'an elastic RayCluster cannot autoscale under MultiKueue',
    fix: 'Turn autoscaling off. Kueue refuses it from 0.18.5 and 0.19.1.',
    check: (queued) =>
      isElastic(queued) &&
      queued.cluster?.embedded === false &&
      refusesRemoteAutoscaling(queued) &&
      queued.cluster.spec.get('managedBy').text === `${KUEUE_PREFIX}multikueue` &&
      autoscaling(queued),
  },
  {
    id: 'queue-name-format',
    message: 'the queue name is not a DNS subdomain',
    fix: 'Use the name of a LocalQueue: lower-case letters, digits, hyphens and dots.',
    check: ({ metadata }) => queueLabel(metadata).ifNot(isDnsSubdomain),
  },
  {
    id: 'prebuilt-name-format',
    message: 'the name of the prebuilt Workload is not a DNS subdomain',
    fix: 'Use the name of a Workload: lower-case letters, digits, hyphens and dots.',
    check: ({ metadata }) => {
      const key = `${KUEUE_PREFIX}prebuilt-workload-name`;
      const name = metadata.get('annotations', key).ifNonEmpty ?? metadata.get('labels', key);
      return name.ifNot(isDnsSubdomain);
    },
  },
  {
    id: 'max-exec-time-format',
    message: 'the maximum execution time is not a positive integer',
    fix: 'Give it in seconds, such as "3600".',
    check: ({ metadata }) =>
      metadata.get('labels', `${KUEUE_PREFIX}max-exec-time-seconds`).ifNot((text) => parseInteger(text) > 0),
  },
  {
    id: 'admission-gate-format',
    message: 'the admission gates are malformed or repeated',
    fix: 'List distinct names such as example.com/budget, of at most 63 characters, between commas.',
    check: ({ metadata, kueue }) => {
      if (kueue && !atLeast(kueue, 0, 17)) return undefined;
      const list = metadata.get('annotations', `${KUEUE_PREFIX}admission-gated-by`);
      const gates = list.text.split(',').map((gate) => gate.trim());
      return (!gates.every(isAdmissionGate) || new Set(gates).size < gates.length) && list.ifNonEmpty;
    },
  },
]);
