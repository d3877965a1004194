import type { KubeRayVersion, Violation } from '../model/validation.ts';
import { CLUSTER_SPEC_RULES, JOB_SPEC_RULES, MANAGED_RULES } from './catalog.ts';
import { Field } from './field.ts';
import type { Operator } from './gates.ts';
import { withoutEchoes } from './overlap.ts';
import { applyRules } from './rule.ts';
import { clusterRules } from './rules/cluster.ts';
import { cronRules } from './rules/cron.ts';
import { jobRules } from './rules/job.ts';
import { placementRules, queueLabel } from './rules/kueue.ts';
import { objectRules, unknownKind } from './rules/object.ts';
import { serviceRules } from './rules/service.ts';
import { checkShape } from './schema/check.ts';
import { FLAT_CRON_JOB, SHAPES } from './schema/kinds.ts';
import {
  type Cluster,
  type Job,
  jobTemplate,
  type Kind,
  KINDS,
  type Queued,
  type RayObject,
  readCluster,
  readJob,
  readObject,
} from './subjects.ts';
import { NEWEST, RELEASES, since } from './versions.ts';

export interface ValidateOptions {
  /** By default the newest release that the rules know. */
  readonly version?: KubeRayVersion;
  /** The operator's `--feature-gates`. */
  readonly gates?: Readonly<Record<string, boolean>>;
  /** The object was read from a cluster, whose CRDs know all its fields even if these rules do not. */
  readonly live?: boolean;
}

function checkCluster(cluster: Cluster | undefined, operator: Operator): Violation[] {
  if (!cluster) return [];
  const violations = applyRules(CLUSTER_SPEC_RULES, cluster, operator);
  if (!cluster.embedded || since(operator.version, '1.4')) return violations;
  // Before 1.4 the operator accepts the parent, and only then ignores the cluster that it makes from it.
  return violations.map((each) =>
    each.enforcer === 'reconciler' ? { ...each, severity: 'warning', enforcer: 'advice' } : each,
  );
}

function checkJob(job: Job | undefined, operator: Operator): Violation[] {
  return job ? [...applyRules(JOB_SPEC_RULES, job, operator), ...checkCluster(job.cluster, operator)] : [];
}

function checkQueued(queued: Queued, operator: Operator): Violation[] {
  if (queueLabel(queued.metadata).text === '') return [];
  const placement = applyRules(placementRules, queued, operator);
  return placement.length > 0 ? placement : applyRules(MANAGED_RULES, queued, operator);
}

const CHECKS: Readonly<Record<Kind, (object: RayObject, operator: Operator) => Violation[]>> = {
  RayCluster(object, operator) {
    const { metadata, spec, version } = object;
    const cluster = readCluster(spec, metadata.get('annotations'), version);
    return [
      ...applyRules(clusterRules, object, operator),
      ...checkCluster(cluster, operator),
      ...checkQueued({ metadata, cluster, job: undefined }, operator),
    ];
  },

  RayJob(object, operator) {
    const { metadata, spec, version } = object;
    const job = readJob(spec, metadata.get('annotations'), version);
    return [
      ...applyRules(jobRules, object, operator),
      ...checkJob(job, operator),
      ...checkQueued({ metadata, cluster: job?.cluster, job }, operator),
    ];
  },

  RayService(object, operator) {
    const { metadata, spec, version } = object;
    const cluster = readCluster(spec.get('rayClusterConfig'), metadata.get('annotations'), version);
    return [
      ...applyRules(serviceRules, { ...object, cluster }, operator),
      ...checkCluster(cluster, operator),
      ...checkQueued({ metadata, cluster, job: undefined }, operator),
    ];
  },

  RayCronJob(object, operator) {
    const { spec, version } = object;
    // The operator checks the template without any annotations, even those that its jobs will have.
    const job = readJob(jobTemplate(object), new Field(undefined), version);
    const templateViolations = checkJob(job, operator);
    const metadata = spec.get('jobTemplate', 'metadata');
    return [
      ...applyRules(cronRules, { ...object, templateViolations }, operator),
      ...templateViolations,
      ...checkQueued({ metadata, cluster: job?.cluster, job }, operator),
    ];
  },
};

function checkSchema(kind: Kind, { root, version }: RayObject, live = false): Violation[] {
  const shape = kind === 'RayCronJob' && !since(version, '1.8') ? FLAT_CRON_JOB : SHAPES[kind];
  const violations = checkShape(root, shape, version);
  return live ? violations.filter(({ id }) => id !== 'field-unknown') : violations;
}

/** Whether this is meant to be a KubeRay object: it is in the group, or of a Ray kind and in no other. */
export function isRayObject(object: unknown): boolean {
  const root = new Field(object);
  const [, group] = /^(.*)\//.exec(root.get('apiVersion').text) ?? [];
  if (group !== undefined) return group === 'ray.io';
  return KINDS.some((kind) => kind === root.get('kind').text);
}

/**
 * Everything that KubeRay, its CRDs or Kueue would hold against a manifest or a live object, and what is
 * legal but costly. An `error` from the `reconciler` means that the operator ignores or fails the object.
 * Other kinds have no violations.
 */
export function validate(value: unknown, options: ValidateOptions = {}): Violation[] {
  if (!isRayObject(value)) return [];
  const operator: Operator = { version: options.version ?? RELEASES[NEWEST], gates: options.gates ?? {} };
  const object = readObject(new Field(value), operator.version);
  const kind = KINDS.find((each) => each === object.root.get('kind').text);
  const unserved = applyRules([unknownKind], object, operator);
  if (!kind || unserved.length > 0) return unserved;
  return withoutEchoes([
    ...checkSchema(kind, object, options.live),
    ...applyRules(objectRules, object, operator),
    ...CHECKS[kind](object, operator),
  ]);
}
