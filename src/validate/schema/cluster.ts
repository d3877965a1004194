import { env, envFrom, resources, securityContext, volumeMounts } from './container.ts';
import { podTemplate, service } from './pod.ts';
import {
  added,
  boolean,
  each,
  int32,
  integer,
  list,
  object,
  oneOf,
  opaque,
  opaqueList,
  quantity,
  required,
  string,
  stringMap,
  strings,
} from './shape.ts';

export const managedBy = oneOf(['ray.io/kuberay-operator', 'kueue.x-k8s.io/multikueue'], 'managed-by');

const group = {
  template: required(podTemplate),
  rayStartParams: required(stringMap, '1.3'),
  ...each('labels resources', added('1.5', stringMap)),
};

const headGroupSpec = object({
  ...group,
  enableIngress: boolean,
  headService: service,
  serviceType: string,
  ingressOptions: added(
    '1.7',
    object({
      ...each('host path', string),
      pathType: oneOf(['Exact', 'Prefix', 'ImplementationSpecific']),
      tls: opaqueList,
    }),
  ),
});

const labelRef = object({
  name: string,
  valueFrom: required(object({ nodeRef: required(object({ fieldPath: required(string) })) })),
});

const workerGroupSpec = object({
  ...group,
  groupName: required(string),
  ...each('replicas minReplicas maxReplicas numOfHosts', int32),
  idleTimeoutSeconds: added('1.3', int32),
  suspend: added('1.3', boolean),
  priority: added('1.7', int32),
  labelRefs: added('1.8', list(labelRef)),
  scaleStrategy: object({
    workersToDelete: strings,
    scaleGate: added('1.8', list(object({ type: required(string) }))),
  }),
});

const autoscalerOptions = object({
  env,
  envFrom,
  idleTimeoutSeconds: int32,
  ...each('image imagePullPolicy', string),
  resources,
  securityContext,
  upscalingMode: oneOf(['Default', 'Aggressive', 'Conservative']),
  volumeMounts,
  version: added('1.4', oneOf(['v1', 'v2'])),
  ...each('args command', added('1.7', strings)),
});

const gcsFaultToleranceOptions = object({
  redisAddress: required(string, '1.6'),
  ...each('redisUsername redisPassword', object({ value: string, valueFrom: opaque })),
  externalStorageNamespace: string,
  backend: added('1.7', oneOf(['redis', 'rocksdb'])),
  storage: added(
    '1.7',
    object({
      ...each('claimName storageClassName subPath', string),
      accessModes: strings,
      deletionPolicy: oneOf(['DeleteWithCluster', 'Retain']),
      size: quantity,
    }),
  ),
  activePassiveHeadOptions: added(
    '1.8',
    object({
      enabled: boolean,
      ...each('leaseDurationSeconds renewDeadlineSeconds retryPeriodSeconds', integer(1)),
    }),
  ),
});

const networkRules = each('ingressRules egressRules', opaqueList);

const networkPolicy = object({
  mode: oneOf(['DenyAll', 'DenyAllIngress', 'DenyAllEgress']),
  ...each('head worker', object(networkRules)),
  workerGroups: list(object({ groupName: required(string), ...networkRules })),
});

const collectorOptions = object({
  env,
  ...each('image imagePullPolicy', string),
  resources,
  securityContext: added('1.8', opaque),
});

export const clusterSpec = object({
  headGroupSpec: required(headGroupSpec),
  workerGroupSpecs: list(workerGroupSpec),
  autoscalerOptions,
  ...each('enableInTreeAutoscaling suspend', boolean),
  headServiceAnnotations: stringMap,
  rayVersion: string,
  gcsFaultToleranceOptions: added('1.3', gcsFaultToleranceOptions),
  managedBy: added('1.3', managedBy),
  authOptions: added(
    '1.5.1',
    object({
      mode: oneOf(['disabled', 'token']),
      enableK8sTokenAuth: added('1.6', boolean),
      secretName: added('1.6', string),
    }),
  ),
  upgradeStrategy: added('1.6', object({ type: oneOf(['Recreate', 'None']) })),
  historyServerOptions: added('1.7', object({ collectorOptions })),
  networkPolicy: added('1.7', networkPolicy),
  tlsOptions: added('1.7', object({ enabled: boolean })),
  idleSuspend: added('1.8', boolean),
  idleTerminationOptions: added(
    '1.8',
    object({ timeoutSeconds: required(int32), policy: oneOf(['Delete', 'Suspend']) }),
  ),
});
