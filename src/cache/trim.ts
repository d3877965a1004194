/** Keeping of each object only what the plugin reads. A Pod is mostly environment and managed fields. */
import type { Container, ContainerStatus, Kind, KubeObject, Metadata, Pod } from '../model/objects.ts';
import { dashboardSettings } from '../ray/activity/dashboard.ts';
import { Label } from '../ray/state/names.ts';
import { pick } from '../util/values.ts';

const bare = (metadata: Metadata): Metadata => ({
  ...metadata,
  managedFields: undefined,
  annotations: undefined,
});

const trimContainer = (each: Container) =>
  pick(each, ['name', 'image', 'resources', 'ports', 'restartPolicy']);
const trimStatus = (each: ContainerStatus) => pick(each, ['name', 'image', 'ready', 'state', 'lastState']);

const trimPod = ({ kind, metadata, spec, status = {} }: Pod): Pod => ({
  kind,
  metadata: bare(metadata),
  spec: {
    ...pick(spec, [
      'nodeName',
      'schedulerName',
      'nodeSelector',
      'schedulingGates',
      'resources',
      'overhead',
      'resourceClaims',
    ]),
    initContainers: spec.initContainers?.map(trimContainer),
    containers: spec.containers?.map((each) =>
      metadata.labels?.[Label.nodeType] === 'head'
        ? { ...trimContainer(each), ...dashboardSettings(each) }
        : trimContainer(each),
    ),
  },
  status: {
    ...pick(status, ['phase', 'reason', 'message', 'startTime', 'resourceClaimStatuses']),
    conditions: status.conditions?.filter(({ type }) => type === 'Ready' || type === 'PodScheduled'),
    initContainerStatuses: status.initContainerStatuses?.map(trimStatus),
    containerStatuses: status.containerStatuses?.map(trimStatus),
  },
});

/** Also sets the kind, which the items of a list may lack. */
export function trim(kind: Kind, item: KubeObject): KubeObject {
  // No CRD requires a spec.
  const object = { spec: {}, ...item, kind } as KubeObject;
  switch (object.kind) {
    case 'Pod':
      return trimPod(object);
    case 'Job':
      return { kind: object.kind, metadata: bare(object.metadata), spec: { suspend: object.spec?.suspend } };
    case 'PersistentVolumeClaim':
      return { kind: object.kind, metadata: bare(object.metadata) };
    case 'ResourceClaim':
      return { kind: object.kind, metadata: bare(object.metadata), status: object.status };
    case 'Event':
    case 'Ingress':
    case 'PodGroup':
      return { ...object, metadata: bare(object.metadata) };
    case 'Workload':
      return { ...object, spec: { active: object.spec.active, queueName: object.spec.queueName } };
    default:
      return object;
  }
}
