import type { Rule, RuleInfo } from './rule.ts';
import { autoscalingRules } from './rules/autoscaling.ts';
import { clusterRules } from './rules/cluster.ts';
import { cronRules } from './rules/cron.ts';
import { deletionRules } from './rules/deletion.ts';
import { faultToleranceRules } from './rules/fault-tolerance.ts';
import { groupRules } from './rules/groups.ts';
import { historyRules } from './rules/history.ts';
import { jobRules, jobSpecRules } from './rules/job.ts';
import { placementRules, queueRules } from './rules/kueue.ts';
import { labelRefRules } from './rules/label-refs.ts';
import { duplicateKey, mergedKey, objectRules, unknownKind } from './rules/object.ts';
import { securityRules } from './rules/security.ts';
import { serviceRules } from './rules/service.ts';
import { topologyRules } from './rules/topology.ts';
import { schemaRules } from './schema/check.ts';
import type { Cluster, Job, Queued } from './subjects.ts';

export const CLUSTER_SPEC_RULES: readonly Rule<Cluster>[] = [
  ...groupRules,
  ...autoscalingRules,
  ...faultToleranceRules,
  ...securityRules,
  ...historyRules,
  ...labelRefRules,
];

export const JOB_SPEC_RULES: readonly Rule<Job>[] = [...jobSpecRules, ...deletionRules];

export const MANAGED_RULES: readonly Rule<Queued>[] = [...queueRules, ...topologyRules];

/** Every rule, by what it is about. */
export const CATALOG = {
  object: [unknownKind, ...objectRules, ...schemaRules, duplicateKey, mergedKey],
  cluster: clusterRules,
  clusterSpec: CLUSTER_SPEC_RULES,
  job: [...jobRules, ...JOB_SPEC_RULES],
  service: serviceRules,
  cronJob: cronRules,
  kueue: [...placementRules, ...MANAGED_RULES],
} as const satisfies Record<string, readonly RuleInfo[]>;
