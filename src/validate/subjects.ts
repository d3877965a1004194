import type { KubeRayVersion, Violation } from '../model/validation.ts';
import { Field } from './field.ts';
import { isVersionAtLeast } from './formats.ts';
import { since } from './versions.ts';

export const KINDS = ['RayCluster', 'RayJob', 'RayService', 'RayCronJob'] as const;

export type Kind = (typeof KINDS)[number];

/** A Ray object as a whole. */
export interface RayObject {
  readonly root: Field;
  readonly metadata: Field;
  readonly spec: Field;
  readonly status: Field;
  /** The name as it will be stored, and the key that gives it. */
  readonly name: { readonly text: string; readonly field: Field };
  readonly version: KubeRayVersion;
}

/** The head, or one worker group. */
export interface Group {
  readonly spec: Field;
  readonly params: Field;
  readonly pod: Field;
  /** The first container, which is the one that runs Ray. */
  readonly container: Field;
  readonly env: Field;
}

/** A cluster spec, alone or inside another kind. */
export interface Cluster {
  readonly spec: Field;
  /** Those of the object that holds the spec. */
  readonly annotations: Field;
  readonly embedded: boolean;
  readonly head: Group;
  readonly workers: readonly Group[];
  readonly groups: readonly Group[];
  readonly autoscaling: boolean;
  readonly autoscaler: Field;
  readonly faultTolerance: Field;
  readonly version: KubeRayVersion;
}

/** A job spec, in a RayJob or a RayCronJob. */
export interface Job {
  readonly spec: Field;
  readonly cluster: Cluster | undefined;
  /** Whether it runs on an existing cluster, through `clusterSelector`. */
  readonly borrows: boolean;
  readonly shutsDown: boolean;
  readonly mode: string;
  readonly version: KubeRayVersion;
}

export interface Service extends RayObject {
  readonly cluster: Cluster | undefined;
}

export interface CronJob extends RayObject {
  /** What the job and cluster rules found in its template. */
  readonly templateViolations: readonly Violation[];
}

/** Whatever carries Kueue's queue label. */
export interface Queued {
  readonly metadata: Field;
  readonly cluster: Cluster | undefined;
  readonly job: Job | undefined;
}

/** The API server cuts `generateName` to 58 characters and adds five. */
function storedName(metadata: Field): RayObject['name'] {
  const name = metadata.get('name');
  const prefix = metadata.get('generateName');
  return name.text === '' && prefix.text !== ''
    ? { text: `${prefix.text.slice(0, 58)}xxxxx`, field: prefix }
    : { text: name.text, field: name };
}

export function readObject(root: Field, version: KubeRayVersion): RayObject {
  const metadata = root.get('metadata');
  const name = storedName(metadata);
  return { root, metadata, spec: root.get('spec'), status: root.get('status'), name, version };
}

function readGroup(spec: Field): Group {
  const pod = spec.get('template', 'spec');
  const container = pod.get('containers').items[0] ?? new Field(undefined);
  return { spec, params: spec.get('rayStartParams'), pod, container, env: container.get('env') };
}

export function readCluster(spec: Field, annotations: Field, version: KubeRayVersion): Cluster | undefined {
  if (!spec.isSet) return undefined;
  const head = readGroup(spec.get('headGroupSpec'));
  const workers = spec.get('workerGroupSpecs').items.map(readGroup);
  return {
    spec,
    annotations,
    embedded: spec.path.length > 1,
    head,
    workers,
    groups: [head, ...workers],
    autoscaling: spec.get('enableInTreeAutoscaling').isTrue,
    autoscaler: spec.get('autoscalerOptions'),
    faultTolerance: spec.get('gcsFaultToleranceOptions'),
    version,
  };
}

export function readJob(spec: Field, annotations: Field, version: KubeRayVersion): Job | undefined {
  if (!spec.isSet) return undefined;
  return {
    spec,
    cluster: readCluster(spec.get('rayClusterSpec'), annotations, version),
    borrows: spec.get('clusterSelector').keys.length > 0,
    shutsDown: spec.get('shutdownAfterJobFinishes').isTrue,
    mode: spec.get('submissionMode').text || 'K8sJobMode',
    version,
  };
}

/** In 1.8 a RayCronJob's job spec moved from `jobTemplate` to `jobTemplate.spec`. */
export function jobTemplate({ spec, version }: RayObject): Field {
  return since(version, '1.8') ? spec.get('jobTemplate', 'spec') : spec.get('jobTemplate');
}

export function rayAtLeast(cluster: Cluster, major: number, minor: number): boolean {
  return isVersionAtLeast(cluster.spec.get('rayVersion').text, major, minor);
}

/** A `restartPolicy` under which the kubelet would restart Ray in place. */
export function restartsInPlace(group: Group): Field | undefined {
  const policy = group.pod.get('restartPolicy');
  return policy.if(policy.text !== '' && policy.text !== 'Never');
}

/** The mounts that take a name or a path which the operator needs for its own. */
export function clashingMounts(container: Field, name: string, mountPath: string): Field[] {
  return container
    .get('volumeMounts')
    .items.filter((mount) => mount.get('name').text === name || mount.get('mountPath').text === mountPath);
}
