import type { RayKind } from '../../model/objects.ts';
import { isDns1123Label, isDnsSubdomain } from '../formats.ts';
import { clusterSpec, managedBy } from './cluster.ts';
import { podTemplate, service, templateMetadata } from './pod.ts';
import {
  added,
  boolean,
  constrained,
  each,
  int32,
  int64,
  integer,
  list,
  number,
  object,
  oneOf,
  opaque,
  opaqueList,
  required,
  type Shape,
  string,
  stringMap,
  strings,
} from './shape.ts';

const subdomain = constrained('a DNS subdomain', isDnsSubdomain);
const policy = oneOf(['DeleteCluster', 'DeleteWorkers', 'DeleteSelf', 'DeleteNone']);

const deletionRule = object({
  policy: required(policy),
  condition: required(
    object({
      jobStatus: required(oneOf(['SUCCEEDED', 'FAILED']), '1.5'),
      jobDeploymentStatus: added('1.6', oneOf(['Failed'])),
      ttlSeconds: integer(0),
    }),
  ),
});

const jobFields = {
  entrypoint: required(string, '1.1'),
  rayClusterSpec: clusterSpec,
  submitterPodTemplate: podTemplate,
  ...each('activeDeadlineSeconds ttlSecondsAfterFinished', int32),
  ...each('clusterSelector metadata', stringMap),
  ...each('entrypointNumCpus entrypointNumGpus', number),
  ...each('entrypointResources jobId runtimeEnvYAML submissionMode', string),
  ...each('shutdownAfterJobFinishes suspend', boolean),
  backoffLimit: added('1.2', int32),
  submitterConfig: added('1.2', object({ backoffLimit: int32 })),
  managedBy: added('1.3', managedBy),
  deletionPolicy: added('1.3', policy, '1.4'),
  deletionStrategy: added(
    '1.5',
    object({
      ...each('onSuccess onFailure', object({ policy })),
      deletionRules: list(deletionRule, { nonEmpty: true }),
    }),
  ),
  preRunningDeadlineSeconds: added('1.6', integer(1)),
};

const clusterUpgradeOptions = object({
  ...each('intervalSeconds stepSizePercent', required(int32)),
  maxSurgePercent: int32,
  gatewayClassName: required(string, '1.7'),
  gatewayRef: added(
    '1.8',
    object({
      name: required(subdomain),
      namespace: constrained('a DNS label', isDns1123Label),
      port: integer(1, 65_535),
      sectionName: subdomain,
    }),
  ),
});

const serviceSpec = object({
  rayClusterConfig: required(clusterSpec),
  serveConfigV2: string,
  serveService: service,
  ...each('deploymentUnhealthySecondThreshold serviceUnhealthySecondThreshold', int32),
  excludeHeadPodFromServeSvc: added('1.3', boolean),
  upgradeStrategy: added(
    '1.3',
    object({ type: string, clusterUpgradeOptions: added('1.5', clusterUpgradeOptions) }),
  ),
  rayClusterDeletionDelaySeconds: added('1.5', integer(0)),
  managedBy: added('1.6', managedBy),
  suspend: added('1.7', boolean),
});

const cronJobSpec = (jobTemplate: Shape) =>
  object({
    jobTemplate: required(jobTemplate),
    schedule: required(string),
    suspend: boolean,
    timeZone: added('1.7', string),
  });

const metadata = object({
  ...each('name generateName namespace uid resourceVersion selfLink', string),
  ...each('creationTimestamp deletionTimestamp', string),
  ...each('generation deletionGracePeriodSeconds', int64),
  ...each('annotations labels', stringMap),
  ...each('managedFields ownerReferences', opaqueList),
  finalizers: strings,
});

const root = (spec: Shape) =>
  object({
    apiVersion: required(oneOf(['ray.io/v1', 'ray.io/v1alpha1'])),
    kind: string,
    metadata: required(metadata),
    spec: required(spec),
    status: opaque,
  });

export const SHAPES: Readonly<Record<RayKind, Shape>> = {
  RayCluster: root(clusterSpec),
  RayJob: root(object(jobFields)),
  RayService: root(serviceSpec),
  RayCronJob: root(cronJobSpec(object({ metadata: templateMetadata, spec: required(object(jobFields)) }))),
};

/** A RayCronJob up to 1.7, whose template is the job spec itself. */
export const FLAT_CRON_JOB: Shape = root(cronJobSpec(object({ ...jobFields, spec: added('1.8', opaque) })));
