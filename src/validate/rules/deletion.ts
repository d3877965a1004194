import { type Field, repeats } from '../field.ts';
import { gateRule, type Rule } from '../rule.ts';
import type { Job } from '../subjects.ts';
import { since } from '../versions.ts';

/** Each of these takes the ones before it along, so it cannot come sooner. */
const DELETION_ORDER = ['DeleteWorkers', 'DeleteCluster', 'DeleteSelf'];

function strategy({ spec }: Job): Field {
  return spec.get('deletionStrategy');
}

function outcomes(job: Job): Field[] {
  return [strategy(job).get('onSuccess'), strategy(job).get('onFailure')].filter(({ isSet }) => isSet);
}

function timedRules(job: Job): Field[] {
  return strategy(job).get('deletionRules').items;
}

/** Where the job asks for one of these policies, in the fields that its version has. */
function policies(job: Job, ...wanted: readonly string[]): Field[] {
  const all = since(job.version, '1.5')
    ? [...outcomes(job), ...timedRules(job)].map((each) => each.get('policy'))
    : [job.spec.get('deletionPolicy')];
  return all.filter(({ text }) => wanted.includes(text));
}

/** What a rule waits for, as one key. */
function trigger(rule: Field): string {
  return `${rule.get('condition', 'jobStatus').text}/${rule.get('condition', 'jobDeploymentStatus').text}`;
}

function ttl(rule: Field): Field {
  return rule.get('condition', 'ttlSeconds');
}

function firesTooSoon(rules: readonly Field[]): Field[] {
  const delays = new Map(
    rules.map((rule) => [`${trigger(rule)}/${rule.get('policy').text}`, ttl(rule).numberOr(0)]),
  );
  return rules.filter((rule) => {
    const before = DELETION_ORDER.slice(0, Math.max(0, DELETION_ORDER.indexOf(rule.get('policy').text)));
    return before.some((policy) => ttl(rule).numberOr(0) < (delays.get(`${trigger(rule)}/${policy}`) ?? 0));
  });
}

export const deletionRules: readonly Rule<Job>[] = [
  gateRule({
    id: 'deletion-gate',
    by: { reconciler: '1.3' },
    gate: 'RayJobDeletionPolicy',
    feature: 'a deletion policy',
    check: ({ spec, version }) =>
      spec.get(since(version, '1.5') ? 'deletionStrategy' : 'deletionPolicy').ifSet,
  }),
  {
    id: 'deletion-selector',
    by: { reconciler: '1.3' },
    message: 'a job with clusterSelector cannot delete the cluster or its workers',
    fix: 'Use DeleteSelf or DeleteNone.',
    check: (job) => job.borrows && policies(job, 'DeleteCluster', 'DeleteWorkers'),
  },
  {
    id: 'deletion-autoscaler',
    by: { reconciler: '1.3' },
    message: 'DeleteWorkers cannot be combined with autoscaling',
    fix: 'Use DeleteCluster, or turn autoscaling off.',
    check: (job) => job.cluster?.autoscaling && policies(job, 'DeleteWorkers'),
  },
  {
    id: 'deletion-none-shutdown',
    by: { reconciler: '1.3' },
    message: 'DeleteNone contradicts shutdownAfterJobFinishes',
    fix: 'Remove shutdownAfterJobFinishes, or choose another policy.',
    check: (job) => job.shutsDown && policies(job, 'DeleteNone'),
  },
  {
    id: 'deletion-rules-shutdown',
    by: { reconciler: '1.5' },
    message: 'deletionRules cannot be combined with shutdownAfterJobFinishes',
    fix: 'Remove one of the two. Only a job with shutdownAfterJobFinishes can be suspended.',
    check: (job) => job.shutsDown && strategy(job).get('deletionRules').ifFilled,
  },
  {
    id: 'deletion-mixed',
    by: { reconciler: '1.5', crd: '1.5' },
    message: 'deletionRules cannot be combined with onSuccess or onFailure',
    fix: 'Express both outcomes in deletionRules.',
    check: (job) => outcomes(job).length > 0 && strategy(job).get('deletionRules').ifFilled,
  },
  {
    id: 'deletion-empty',
    by: { reconciler: '1.5', crd: '1.5' },
    message: 'deletionStrategy is empty',
    fix: 'Add deletionRules, or remove it.',
    check: (job) => outcomes(job).length === 0 && timedRules(job).length === 0 && strategy(job).ifSet,
  },
  {
    id: 'deletion-pair',
    by: { reconciler: '1.5', crd: '1.5' },
    message: 'only one of onSuccess and onFailure is set',
    fix: 'Set both.',
    check: (job) => outcomes(job).length === 1 && timedRules(job).length === 0 && outcomes(job),
  },
  {
    id: 'deletion-no-policy',
    by: { reconciler: '1.5' },
    message: 'onSuccess or onFailure has no policy',
    fix: 'Set policy to DeleteCluster, DeleteWorkers, DeleteSelf or DeleteNone.',
    check: (job) => outcomes(job).filter((outcome) => !outcome.get('policy').isSet),
  },
  {
    id: 'deletion-condition',
    by: { reconciler: '1.6', crd: '1.6' },
    message: 'a deletion rule needs exactly one of jobStatus and jobDeploymentStatus',
    fix: 'Keep one, and write a second rule for the other.',
    check: (job) =>
      timedRules(job)
        .map((rule) => rule.get('condition'))
        .filter(
          (condition) => condition.get('jobStatus').isSet === condition.get('jobDeploymentStatus').isSet,
        ),
  },
  {
    id: 'deletion-ttl-negative',
    by: { reconciler: '1.5', crd: '1.5' },
    message: "a deletion rule's ttlSeconds is negative",
    fix: 'Use 0 or more.',
    check: (job) =>
      timedRules(job)
        .map(ttl)
        .filter(({ number }) => number < 0),
  },
  {
    id: 'deletion-duplicate',
    by: { reconciler: '1.5' },
    message: 'two deletion rules have the same policy and status',
    fix: 'Remove one.',
    check: (job) => repeats(timedRules(job), (rule) => `${trigger(rule)}/${rule.get('policy').text}`),
  },
  {
    id: 'deletion-ttl-order',
    by: { reconciler: '1.5' },
    message: 'a deletion rule fires before one that deletes less',
    fix: 'For one status, keep the ttlSeconds of DeleteWorkers <= DeleteCluster <= DeleteSelf.',
    check: (job) => firesTooSoon(timedRules(job).filter((rule) => ttl(rule).numberOr(0) >= 0)).map(ttl),
  },
];
