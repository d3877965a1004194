import { type Field, repeats } from '../field.ts';
import { isDnsSubdomain, parseInteger } from '../formats.ts';
import type { Rule } from '../rule.ts';
import type { Queued } from '../subjects.ts';

export const KUEUE = 'kueue.x-k8s.io/';

/** Kueue's rules do not depend on the version of KubeRay. */
export const BY_KUEUE = { kueue: '1.1' } as const;

const ELASTIC = `${KUEUE}elastic-job`;

export function queueLabel(metadata: Field): Field {
  return metadata.get('labels', `${KUEUE}queue-name`);
}

function isElastic({ metadata }: Queued): boolean {
  return metadata.get('annotations', ELASTIC).text === 'true';
}

function autoscaling({ cluster }: Queued): Field | undefined {
  return cluster?.spec.get('enableInTreeAutoscaling').ifTrue;
}

function isAdmissionGate(gate: string): boolean {
  const [, domain] = /^([^/]+)\/[-\w/.~%!$&'()*+;=:]+$/.exec(gate) ?? [];
  return gate.length <= 63 && domain !== undefined && isDnsSubdomain(domain);
}

/** Kueue first asks where a job runs, and goes on only if that is a cluster of its own. */
export const placementRules: readonly Rule<Queued>[] = [
  {
    id: 'selector-with-spec',
    by: BY_KUEUE,
    message: 'Kueue refuses a job with both clusterSelector and rayClusterSpec',
    fix: 'Remove clusterSelector.',
    check: ({ job }) => job?.borrows && job.cluster && job.spec.get('clusterSelector'),
  },
  {
    id: 'selector-unmanaged',
    by: BY_KUEUE,
    severity: 'warning',
    message: 'Kueue will not manage a job with clusterSelector, yet suspends it, which KubeRay finds invalid',
    fix: 'Remove the queue label, and put it on the RayCluster instead.',
    check: ({ job, metadata }) => job?.borrows && !job.cluster && queueLabel(metadata),
  },
  {
    id: 'cluster-spec-required',
    by: BY_KUEUE,
    message: 'Kueue refuses a job without a cluster',
    fix: 'Add rayClusterSpec.',
    check: ({ job }) => job?.spec.if(!job.borrows && !job.cluster),
  },
];

export const queueRules: readonly Rule<Queued>[] = [
  {
    id: 'shutdown-required',
    by: BY_KUEUE,
    message: 'Kueue refuses a job that keeps its cluster',
    fix: 'Set shutdownAfterJobFinishes: true.',
    check: ({ job }) => job?.spec.get('shutdownAfterJobFinishes').if(!job.shutsDown),
  },
  {
    id: 'autoscaling-needs-elastic',
    by: BY_KUEUE,
    message: 'Kueue allows autoscaling only in elastic workloads',
    fix: `Turn it off, or add the annotation ${ELASTIC}: "true" (Kueue's gate ElasticJobsViaWorkloadSlices).`,
    check: (queued) => !isElastic(queued) && autoscaling(queued),
  },
  {
    id: 'max-worker-groups',
    by: BY_KUEUE,
    message: 'Kueue 0.17 allows at most 7 worker groups',
    fix: 'Merge some groups. Kueue 0.18 allows 9, and 0.19 allows 17.',
    check: ({ cluster }) => cluster?.spec.get('workerGroupSpecs').if(cluster.workers.length > 7),
  },
  {
    id: 'head-name-reserved',
    by: BY_KUEUE,
    message: 'Kueue reserves the group name head',
    fix: 'Rename the group.',
    check: ({ cluster }) =>
      cluster?.workers.map(({ spec }) => spec.get('groupName')).filter(({ text }) => text === 'head'),
  },
  {
    id: 'elastic-gate-required',
    by: BY_KUEUE,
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
    by: BY_KUEUE,
    message: 'an elastic RayCluster cannot autoscale under MultiKueue',
    fix: 'Turn autoscaling off. Kueue refuses it from 0.18.5 and 0.19.1.',
    check: (queued) =>
      isElastic(queued) &&
      queued.cluster?.embedded === false &&
      queued.cluster.spec.get('managedBy').text === `${KUEUE}multikueue` &&
      autoscaling(queued),
  },
  {
    id: 'queue-name-format',
    by: BY_KUEUE,
    message: 'the queue name is not a DNS subdomain',
    fix: 'Use the name of a LocalQueue: lower-case letters, digits, hyphens and dots.',
    check: ({ metadata }) => queueLabel(metadata).if(!isDnsSubdomain(queueLabel(metadata).text)),
  },
  {
    id: 'prebuilt-name-format',
    by: BY_KUEUE,
    message: 'the name of the prebuilt Workload is not a DNS subdomain',
    fix: 'Use the name of a Workload: lower-case letters, digits, hyphens and dots.',
    check: ({ metadata }) => {
      const key = `${KUEUE}prebuilt-workload-name`;
      const name = metadata.get('annotations', key).ifFilled ?? metadata.get('labels', key);
      return !isDnsSubdomain(name.text) && name.ifSet;
    },
  },
  {
    id: 'max-exec-time-format',
    by: BY_KUEUE,
    message: 'the maximum execution time is not a positive integer',
    fix: 'Give it in seconds, such as "3600".',
    check: ({ metadata }) => {
      const seconds = metadata.get('labels', `${KUEUE}max-exec-time-seconds`);
      return !(parseInteger(seconds.text) > 0) && seconds.ifSet;
    },
  },
  {
    id: 'admission-gate-format',
    by: BY_KUEUE,
    message: 'the admission gates are malformed or repeated',
    fix: 'List distinct names such as example.com/budget, of at most 63 characters, between commas.',
    check: ({ metadata }) => {
      const list = metadata.get('annotations', `${KUEUE}admission-gated-by`);
      const gates = list.text.split(',').map((gate) => gate.trim());
      return (!gates.every(isAdmissionGate) || repeats(gates, (gate) => gate).length > 0) && list.ifFilled;
    },
  },
];
