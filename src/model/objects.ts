/** API objects as JSON, with only the fields that the plugin reads. */
import type {
  V1IngressSpec,
  V1LoadBalancerStatus,
  V1OwnerReference,
  V1ResourceRequirements,
  V1ServicePort,
  V1ServiceSpec,
} from '@kubernetes/client-node';

export type Strings = Readonly<Record<string, string>>;

export interface FieldSet {
  readonly [key: string]: FieldSet | undefined;
}

export interface ManagedFields {
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: FieldSet;
}

export interface Metadata {
  name: string;
  namespace: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  creationTimestamp: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Strings;
  annotations?: Strings;
  finalizers?: string[];
  ownerReferences?: V1OwnerReference[];
  managedFields?: ManagedFields[];
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string;
  observedGeneration?: number;
}

export interface Container {
  name: string;
  image?: string;
  resources?: V1ResourceRequirements;
  ports?: { name?: string; containerPort: number }[];
  restartPolicy?: string;
}

export interface PodSpec {
  nodeName?: string;
  schedulingGates?: { name: string }[];
  initContainers?: Container[];
  containers?: Container[];
}

export interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: { startedAt?: string };
  terminated?: { reason?: string; exitCode: number };
}

export interface ContainerStatus {
  name: string;
  image?: string;
  ready?: boolean;
  state?: ContainerState;
  lastState?: ContainerState;
}

export interface Pod {
  kind: 'Pod';
  metadata: Metadata;
  spec: PodSpec;
  status?: {
    phase?: string;
    reason?: string;
    message?: string;
    startTime?: string;
    conditions?: Condition[];
    initContainerStatuses?: ContainerStatus[];
    containerStatuses?: ContainerStatus[];
  };
}

export type ServicePort = V1ServicePort;
export type ServiceSpec = V1ServiceSpec;

export interface Service {
  kind: 'Service';
  metadata: Metadata;
  spec: ServiceSpec;
  status?: { loadBalancer?: V1LoadBalancerStatus };
}

export interface Ingress {
  kind: 'Ingress';
  metadata: Metadata;
  spec: V1IngressSpec;
  status?: { loadBalancer?: { ingress?: { ip?: string; hostname?: string }[] } };
}

/** A Kubernetes Job: a RayJob's submitter, or a cluster's Redis cleanup. */
export interface Job {
  kind: 'Job';
  metadata: Metadata;
}

export interface Claim {
  kind: 'PersistentVolumeClaim';
  metadata: Metadata;
}

export interface Event {
  kind: 'Event';
  metadata: Metadata;
  involvedObject: { uid?: string };
  type?: string;
  reason?: string;
  message?: string;
  lastTimestamp?: string | null;
  eventTime?: string | null;
  series?: { lastObservedTime?: string };
}

export interface Workload {
  kind: 'Workload';
  metadata: Metadata;
  spec: { active?: boolean; queueName?: string };
  status?: {
    conditions?: Condition[];
    admissionChecks?: { name: string; state: string; message?: string }[];
    requeueState?: { requeueAt?: string };
  };
}

export interface WorkerGroup {
  groupName?: string;
  replicas?: number;
  minReplicas?: number;
  maxReplicas?: number;
  numOfHosts?: number;
  suspend?: boolean;
  template?: { spec?: PodSpec };
}

export interface ClusterSpec {
  suspend?: boolean;
  idleSuspend?: boolean;
  managedBy?: string;
  headServiceAnnotations?: Strings;
  headGroupSpec?: {
    serviceType?: string;
    headService?: { metadata?: { annotations?: Strings }; spec?: { type?: string } };
    template?: { spec?: PodSpec };
  };
  workerGroupSpecs?: WorkerGroup[];
}

export interface RayCluster {
  kind: 'RayCluster';
  metadata: Metadata;
  spec: ClusterSpec;
  status?: { state?: string; conditions?: Condition[]; lastUpdateTime?: string };
}

export interface RayJob {
  kind: 'RayJob';
  metadata: Metadata;
  spec: {
    suspend?: boolean;
    managedBy?: string;
    shutdownAfterJobFinishes?: boolean;
    ttlSecondsAfterFinished?: number;
    clusterSelector?: Strings;
    rayClusterSpec?: ClusterSpec;
    deletionStrategy?: object;
    deletionPolicy?: string;
  };
  status?: {
    jobDeploymentStatus?: string;
    jobStatus?: string;
    rayClusterName?: string;
    reason?: string;
    message?: string;
    endTime?: string;
  };
}

export interface RayService {
  kind: 'RayService';
  metadata: Metadata;
  spec: {
    suspend?: boolean;
    managedBy?: string;
    rayClusterConfig?: ClusterSpec;
    serveService?: { metadata?: { name?: string } };
  };
  status?: {
    conditions?: Condition[];
    /** All that releases before 1.3 report. */
    serviceStatus?: string;
    activeServiceStatus?: { rayClusterName?: string };
  };
}

export interface RayCronJob {
  kind: 'RayCronJob';
  metadata: Metadata;
  spec: { suspend?: boolean; managedBy?: undefined; schedule?: string; timeZone?: string };
  status?: { lastScheduleTime?: string };
}

export type RayObject = RayCluster | RayJob | RayService | RayCronJob;
export type RayKind = RayObject['kind'];
export const RAY_KINDS: readonly RayKind[] = ['RayCluster', 'RayJob', 'RayService', 'RayCronJob'];

export type KubeObject = RayObject | Pod | Service | Ingress | Job | Claim | Event | Workload;
export type Kind = KubeObject['kind'];
export type ObjectOf<K extends Kind> = Extract<KubeObject, { kind: K }>;
