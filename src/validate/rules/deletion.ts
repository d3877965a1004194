import { duplicates, type Field } from '../field.ts';
import type { Rule } from '../rule.ts';
import { since } from '../versions.ts';
import type { JobView } from '../views.ts';
import { gateRule, nonNegativeRule } from './common.ts';

/** Each policy also deletes all that the earlier ones delete, so it must not fire before them. */
const DELETION_ORDER = ['DeleteWorkers', 'DeleteCluster', 'DeleteSelf'];

function strategy({ spec }: JobView): Field {
  return spec.get('deletionStrategy');
}

/** Those of `onSuccess` and `onFailure` that are set. */
function outcomes(job: JobView): Field[] {
  return [strategy(job).get('onSuccess'), strategy(job).get('onFailure')].filter(({ isSet }) => isSet);
}

function ruleEntries(job: JobView): Field[] {
  return strategy(job).get('deletionRules').items;
}

/** Where the job asks for one of these policies, in the fields that its version has. */
function policies(job: JobView, ...wanted: readonly string[]): Field[] {
  const all = since(job.version, '1.5')
    ? [...outcomes(job), ...ruleEntries(job)].map((each) => each.get('policy'))
    : [job.spec.get('deletionPolicy')];
  return all.filter(({ text }) => wanted.includes(text));
}

/** The status that a deletion rule waits for and a policy, as one key. */
function statusAndPolicy(rule: Field, policy = rule.get('policy').text): string {
  const condition = rule.get('condition');
  return `${condition.get('jobStatus').text}/${condition.get('jobDeploymentStatus').text}/${policy}`;
}

function ttl(rule: Field): Field {
  return rule.get('condition', 'ttlSeconds');
}

function firesTooSoon(rules: readonly Field[]): Field[] {
  const ttlSeconds = new Map(rules.map((rule) => [statusAndPolicy(rule), ttl(rule).numberOr(0)]));
  return rules.filter((rule) => {
    const earlier = DELETION_ORDER.slice(0, Math.max(0, DELETION_ORDER.indexOf(rule.get('policy').text)));
    const ownSeconds = ttl(rule).numberOr(0);
    return earlier.some((policy) => ownSeconds < (ttlSeconds.get(statusAndPolicy(rule, policy)) ?? 0));
  });
}

export const deletionRules: readonly Rule<JobView>[] = [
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
    check: (job) => job.hasSelector && policies(job, 'DeleteCluster', 'DeleteWorkers'),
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
    check: (job) => job.shutsDown && strategy(job).get('deletionRules').ifNonEmpty,
  },
  {
    id: 'deletion-mixed',
    by: { reconciler: '1.5', crd: '1.5' },
    message: 'deletionRules cannot be combined with onSuccess or onFailure',
    fix: 'Express both outcomes in deletionRules.',
    check: (job) => outcomes(job).length > 0 && strategy(job).get('deletionRules').ifNonEmpty,
  },
  {
    id: 'deletion-empty',
    by: { reconciler: '1.5', crd: '1.5' },
    message: 'deletionStrategy is empty',
    fix: 'Add deletionRules, or remove it.',
    check: (job) => outcomes(job).length === 0 && ruleEntries(job).length === 0 && strategy(job).ifSet,
  },
  {
    id: 'deletion-pair',
    by: { reconciler: '1.5', crd: '1.5' },
    message: 'only one of onSuccess and onFailure is set',
    fix: 'Set both.',
    check: (job) => outcomes(job).length === 1 && ruleEntries(job).length === 0 && outcomes(job),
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
      ruleEntries(job)
        .map((rule) => rule.get('condition'))
        .filter(
          (condition) => condition.get('jobStatus').isSet === condition.get('jobDeploymentStatus').isSet,
        ),
  },
  nonNegativeRule(
    'deletion-ttl-negative',
    { reconciler: '1.5', crd: '1.5' },
    "a deletion rule's ttlSeconds",
    (job) => ruleEntries(job).map(ttl),
  ),
  {
    id: 'deletion-duplicate',
    by: { reconciler: '1.5' },
    message: 'two deletion rules have the same policy and status',
    fix: 'Remove one.',
    check: (job) => duplicates(ruleEntries(job), (rule) => statusAndPolicy(rule)),
  },
  {
    id: 'deletion-ttl-order',
    by: { reconciler: '1.5' },
    message: 'a deletion rule fires before one that deletes less',
    fix: 'For one status, keep the ttlSeconds of DeleteWorkers <= DeleteCluster <= DeleteSelf.',
    check: (job) => firesTooSoon(ruleEntries(job).filter((rule) => ttl(rule).numberOr(0) >= 0)).map(ttl),
  },
];
