/** The Pod templates of an object, with what the operator adds to each. */
import type { Field } from './field.ts';
import type { ClusterView, GroupView, ObjectView } from './views.ts';

export interface PodView {
  readonly template: Field;
  readonly spec: Field;
  /** Init containers too. */
  readonly containers: readonly Field[];
  readonly addedVolumes: readonly string[];
  /** The options that become the autoscaler's container, if the Pod has one. */
  readonly autoscaler: readonly Field[];
}

function viewPod(template: Field, addedVolumes: string[] = [], autoscaler: Field[] = []): PodView {
  const spec = template.get('spec');
  const containers = [...spec.get('containers').items, ...spec.get('initContainers').items];
  return { template, spec, containers, addedVolumes, autoscaler };
}

/** The operator adds a volume for a path only where a container has nothing mounted there. */
function viewGroupPod(group: GroupView, cluster: ClusterView): PodView {
  const { spec, autoscaling, autoscaler, faultTolerance } = cluster;
  const hasAutoscaler = autoscaling && group === cluster.head;
  const mounts = group.container.get('volumeMounts').items;
  const lacks = (path: string, among = mounts) =>
    !among.some((mount) => mount.get('mountPath').text === path);
  const autoscalerMounts = hasAutoscaler ? autoscaler.get('volumeMounts').items : [];
  const volumes = {
    'shared-mem': lacks('/dev/shm'),
    'ray-logs':
      (hasAutoscaler && (lacks('/tmp/ray') || lacks('/tmp/ray', autoscalerMounts))) ||
      spec.get('historyServerOptions').isSet,
    'ray-tls': spec.get('tlsOptions').isSet,
    'ray-token': spec.get('authOptions').isSet,
    'gcs-storage': faultTolerance.get('backend').text === 'rocksdb',
  };
  const added = Object.entries(volumes).flatMap(([name, isAdded]) => (isAdded ? name : []));
  return viewPod(group.spec.get('template'), added, hasAutoscaler ? [autoscaler] : []);
}

/** A job that borrows a cluster makes none from its own spec. */
export const clusterToRun = ({ cluster, job }: ObjectView): ClusterView | undefined =>
  job?.hasSelector ? undefined : cluster;

export function podsOf(object: ObjectView): PodView[] {
  const { job } = object;
  const cluster = clusterToRun(object);
  const submitter = job?.mode === 'K8sJobMode' && job.spec.get('submitterPodTemplate').ifSet;
  return [
    ...(cluster?.groups.map((group) => viewGroupPod(group, cluster)) ?? []),
    ...(submitter ? [viewPod(submitter, ['ray-tls', 'ray-token'])] : []),
  ];
}
