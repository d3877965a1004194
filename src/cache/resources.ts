/** Where each kind is served, and how much of an object is worth keeping. */
import type { Api, ResourceType } from '../kube/api.ts';
import { ApiError } from '../kube/errors.ts';
import type { Container, ContainerStatus, Kind, KubeObject, Metadata } from '../model/objects.ts';

const ray = (plural: string): ResourceType => ({ apiVersion: 'ray.io/v1', plural });
const core = (plural: string): ResourceType => ({ apiVersion: 'v1', plural });

export const TYPES: Record<Exclude<Kind, 'Workload'>, ResourceType> = {
  RayCluster: ray('rayclusters'),
  RayJob: ray('rayjobs'),
  RayService: ray('rayservices'),
  RayCronJob: ray('raycronjobs'),
  Pod: core('pods'),
  Service: core('services'),
  Event: core('events'),
  PersistentVolumeClaim: core('persistentvolumeclaims'),
  Ingress: { apiVersion: 'networking.k8s.io/v1', plural: 'ingresses' },
  Job: { apiVersion: 'batch/v1', plural: 'jobs' },
};

const KUEUE_VERSIONS = ['kueue.x-k8s.io/v1beta2', 'kueue.x-k8s.io/v1beta1'];

export const isNotFound = (error: unknown): boolean => error instanceof ApiError && error.status === 404;

/** Finds the type of each kind. Only Kueue's version has to be asked for, once. */
export class Resources {
  /** False until Kueue's API has been found. */
  hasKueue = false;
  private workloads?: Promise<ResourceType | undefined>;

  constructor(
    private readonly api: Api,
    private readonly signal: AbortSignal,
  ) {}

  /** Undefined for Workloads where Kueue is not installed. */
  async typeOf(kind: Kind): Promise<ResourceType | undefined> {
    if (kind !== 'Workload') return TYPES[kind];
    this.workloads ??= this.discoverKueue();
    return this.workloads;
  }

  private async discoverKueue(): Promise<ResourceType | undefined> {
    try {
      const { versions } = await this.api.getPath<{ versions: { groupVersion: string }[] }>(
        '/apis/kueue.x-k8s.io',
        {
          signal: this.signal,
        },
      );
      const served = versions.map(({ groupVersion }) => groupVersion);
      const apiVersion = KUEUE_VERSIONS.find((version) => served.includes(version)) ?? served[0];
      this.hasKueue = apiVersion !== undefined;
      return apiVersion ? { apiVersion, plural: 'workloads' } : undefined;
    } catch (error) {
      if (isNotFound(error)) return undefined;
      this.workloads = undefined;
      throw error;
    }
  }
}

const bare = (metadata: Metadata): Metadata => ({
  ...metadata,
  managedFields: undefined,
  annotations: undefined,
});

const container = ({ name, image, resources, ports, restartPolicy }: Container): Container => ({
  name,
  image,
  resources,
  ports,
  restartPolicy,
});

const containerStatus = ({ name, image, ready, state, lastState }: ContainerStatus): ContainerStatus => ({
  name,
  image,
  ready,
  state,
  lastState,
});

/** Sets the kind, which the items of a list may lack, and drops the bulk that nothing reads. */
export function trim(kind: Kind, item: KubeObject): KubeObject {
  // No CRD requires a spec.
  const object = { spec: {}, ...item, kind } as KubeObject;
  switch (object.kind) {
    case 'Pod': {
      const { nodeName, schedulingGates, initContainers, containers } = object.spec;
      const { phase, reason, message, startTime, conditions, ...statuses } = object.status ?? {};
      return {
        kind: object.kind,
        metadata: bare(object.metadata),
        spec: {
          nodeName,
          schedulingGates,
          initContainers: initContainers?.map(container),
          containers: containers?.map(container),
        },
        status: {
          phase,
          reason,
          message,
          startTime,
          conditions: conditions?.filter(({ type }) => type === 'Ready' || type === 'PodScheduled'),
          initContainerStatuses: statuses.initContainerStatuses?.map(containerStatus),
          containerStatuses: statuses.containerStatuses?.map(containerStatus),
        },
      };
    }
    case 'Job':
    case 'PersistentVolumeClaim':
      return { kind: object.kind, metadata: bare(object.metadata) };
    case 'Event':
    case 'Ingress':
      return { ...object, metadata: bare(object.metadata) };
    case 'Workload':
      return { ...object, spec: { active: object.spec.active, queueName: object.spec.queueName } };
    default:
      return object;
  }
}
