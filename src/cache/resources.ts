/** Where each kind is served. */
import type { Api, ResourceType } from '../kube/api.ts';
import { ApiError } from '../kube/errors.ts';
import type { Kind } from '../model/objects.ts';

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
