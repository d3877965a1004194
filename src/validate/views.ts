/** What the rules look at: the fields of a Ray object that many rules need, looked up once. */
import type { RayKind } from '../model/objects.ts';
import type { KubeRayVersion } from '../model/validation.ts';
import { Field } from './field.ts';
import { since } from './versions.ts';

/** A Ray object as a whole. */
export type ObjectView = Readonly<ReturnType<typeof viewObject>>;
/** The job spec of a RayJob or a RayCronJob. */
export type JobView = Readonly<ReturnType<typeof viewJob>>;
/** The spec of a RayCluster, or a cluster spec embedded in another kind. */
export type ClusterView = Readonly<ReturnType<typeof viewCluster>>;
/** The head group, or one worker group. */
export type GroupView = Readonly<ReturnType<typeof viewGroup>>;

const UNSET = new Field(undefined);

/** The name as it will be stored. The API server cuts `generateName` to 58 characters and adds five. */
function storedName(metadata: Field): { text: string; field: Field } {
  const name = metadata.get('name');
  const prefix = metadata.get('generateName');
  return name.text === '' && prefix.text !== ''
    ? { text: `${prefix.text.slice(0, 58)}xxxxx`, field: prefix }
    : { text: name.text, field: name };
}

function viewGroup(spec: Field) {
  const pod = spec.get('template', 'spec');
  // The first container is the one that runs Ray.
  const container = pod.get('containers').items[0] ?? UNSET;
  return { spec, startParams: spec.get('rayStartParams'), pod, container, env: container.get('env') };
}

/** `annotations` are those of the object that holds the spec. */
function viewCluster(spec: Field, annotations: Field, version: KubeRayVersion) {
  const head = viewGroup(spec.get('headGroupSpec'));
  const workers = spec.get('workerGroupSpecs').items.map(viewGroup);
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

function viewJob(spec: Field, cluster: ClusterView | undefined, version: KubeRayVersion) {
  return {
    spec,
    cluster,
    hasSelector: spec.get('clusterSelector').keys.length > 0,
    shutsDown: spec.get('shutdownAfterJobFinishes').isTrue,
    mode: spec.get('submissionMode').text || 'K8sJobMode',
    version,
  };
}

/** Where each kind keeps its job spec and its cluster spec. */
function locateSpecs(kind: RayKind, spec: Field, version: KubeRayVersion): { job?: Field; cluster: Field } {
  switch (kind) {
    case 'RayCluster':
      return { cluster: spec };
    case 'RayService':
      return { cluster: spec.get('rayClusterConfig') };
    case 'RayJob':
      return { job: spec, cluster: spec.get('rayClusterSpec') };
    case 'RayCronJob': {
      const job = since(version, '1.8') ? spec.get('jobTemplate', 'spec') : spec.get('jobTemplate');
      return { job, cluster: job.get('rayClusterSpec') };
    }
  }
}

export function viewObject(root: Field, kind: RayKind, version: KubeRayVersion) {
  const [metadata, spec] = [root.get('metadata'), root.get('spec')];
  // The operator checks a RayCronJob's template without any annotations, even those that its jobs will have.
  const annotations = kind === 'RayCronJob' ? UNSET : metadata.get('annotations');
  const specs = locateSpecs(kind, spec, version);
  const cluster = specs.cluster.isSet ? viewCluster(specs.cluster, annotations, version) : undefined;
  const job = specs.job?.isSet ? viewJob(specs.job, cluster, version) : undefined;
  return { root, metadata, spec, name: storedName(metadata), job, cluster, version };
}
