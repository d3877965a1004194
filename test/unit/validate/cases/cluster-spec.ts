import { type Case, env, group, variables } from './build.ts';

const AUTOSCALING = { 'cluster.enableInTreeAutoscaling': true };
const V2 = { ...AUTOSCALING, 'cluster.autoscalerOptions.version': 'v2' };
const v2Env = (value: string) => ({ 'headRay.env': variables({ RAY_enable_autoscaler_v2: value }) });
const IDLE = { ...V2, 'cluster.idleTerminationOptions.timeoutSeconds': 0 };
const RAY = 'cluster.rayVersion';

// prettier-ignore
export const groupCases: Case[] = [
  { id: 'head-no-container', invalid: { 'headPod.containers': [] }, says: /headGroupSpec should have at least one/ },
  { id: 'group-no-container', invalid: { 'groupPod.containers': [] }, says: /workerGroupSpec should have at least one/ },
  { id: 'group-name-duplicate', invalid: { 'cluster.workerGroupSpecs.1': group('small') },
    valid: { 'cluster.workerGroupSpecs.1': group('large') }, at: 'cluster.workerGroupSpecs.1.groupName', says: /Duplicate/ },
  { id: 'resources-conflict', given: { 'head.resources': { CPU: '1' } }, invalid: { 'head.rayStartParams.num-cpus': '0' },
    valid: { 'head.rayStartParams.num-cpus': '' }, says: /both rayStartParams and Resources/ },
  { id: 'resources-conflict', given: { 'group.rayStartParams.memory': '1' }, invalid: { 'group.resources': { GPU: '1' } },
    valid: { 'group.resources': {} }, at: 'group.rayStartParams.memory', says: /both rayStartParams and Resources/ },
  { id: 'labels-start-param', invalid: { 'group.rayStartParams.labels': '' }, says: /rayStartParams\['labels'\]/ },
  { id: 'labels-syntax', invalid: { 'head.labels.a/b/c': 'x' }, valid: { 'head.labels.ray|io/Zone_1': '' }, says: /invalid label key/ },
  { id: 'labels-syntax', invalid: { 'group.labels.zone': 'z'.repeat(64) }, valid: { 'group.labels.zone': 'z'.repeat(63) },
    says: /invalid label value/ },
  { id: 'replicas-negative', invalid: { 'group.minReplicas': -1 }, valid: { 'group.minReplicas': 0 }, says: /negative minReplicas/ },
  { id: 'replicas-negative', invalid: { 'group.maxReplicas': -1 }, valid: { 'group.maxReplicas': 0 }, says: /negative maxReplicas/ },
  { id: 'replicas-min-over-max', given: { 'group.maxReplicas': 0 }, invalid: { 'group.minReplicas': 1 }, says: /greater than maxReplicas/ },
  { id: 'replicas-clamped', given: { 'group.maxReplicas': 0 }, invalid: { 'group.replicas': 1 }, valid: { 'group.replicas': 0 } },
  { id: 'group-suspend-gate', closed: 'RayJobDeletionPolicy', invalid: { 'group.suspend': true },
    valid: { 'group.suspend': false }, says: /only when the RayJobDeletionPolicy/ },
  { id: 'scale-gate-duplicate', invalid: { 'group.scaleStrategy.scaleGate': [{ type: 'a' }, { type: 'a' }] },
    valid: { 'group.scaleStrategy.scaleGate': [{ type: 'a' }, { type: 'b' }] }, at: 'group.scaleStrategy.scaleGate.1', says: /Duplicate/ },
  { id: 'embedded-upgrade-strategy', kinds: ['RayJob', 'RayService'], invalid: { 'cluster.upgradeStrategy.type': 'None' } },
  { id: 'managed-by', invalid: { 'cluster.managedBy': 'example.com/mine' },
    valid: { 'cluster.managedBy': 'ray.io/kuberay-operator' }, says: /managedBy/ },
];

// prettier-ignore
export const autoscalingCases: Case[] = [
  { id: 'group-suspend-autoscaler', given: { 'group.suspend': true }, invalid: AUTOSCALING, at: 'group.suspend',
    says: /cannot be suspended with Autoscaler/ },
  { id: 'group-idle-negative', given: V2, invalid: { 'group.idleTimeoutSeconds': -1 }, valid: { 'group.idleTimeoutSeconds': 0 },
    says: /idleTimeoutSeconds must be non-negative/ },
  { id: 'group-idle-needs-v2', given: { ...AUTOSCALING, 'group.idleTimeoutSeconds': 0 }, invalid: v2Env('True'), valid: v2Env('true'),
    at: 'group.idleTimeoutSeconds', says: /autoscaler v2 is not enabled/ },
  { id: 'group-priority-version', given: { ...V2, 'group.priority': -1 }, invalid: { [RAY]: '2.55.9' }, valid: { [RAY]: 'v2.56-gpu' },
    at: 'group.priority', says: /minimum Ray version is 2.56/ },
  { id: 'group-priority-needs-v2', invalid: { 'group.priority': 1 }, valid: { 'group.priority': 0 }, says: /Priority is only supported/ },
  { id: 'autoscaler-env-unused', invalid: v2Env('1'), valid: v2Env('0'), at: 'headRay.env.0', says: /enableInTreeAutoscaling is false/ },
  { id: 'autoscaler-version-twice', given: v2Env('0'), invalid: V2, valid: AUTOSCALING, at: 'headRay.env.0', says: /only use the former/ },
  { id: 'autoscaler-v2-restart', given: { ...V2, 'headPod.restartPolicy': 'Always' }, invalid: { [RAY]: '2.55.0' },
    at: 'headPod.restartPolicy', says: /restartPolicy for head/ },
  { id: 'autoscaler-v2-restart', given: { [RAY]: 'nightly', 'groupPod.restartPolicy': 'OnFailure' }, invalid: V2,
    valid: { ...AUTOSCALING, ...v2Env('1') }, at: 'groupPod.restartPolicy', says: /restartPolicy for worker/ },
  { id: 'autoscaler-v1-restart', given: { ...AUTOSCALING, 'cluster.autoscalerOptions.version': 'v1' },
    invalid: { 'groupPod.restartPolicy': 'Always' }, valid: { 'headPod.restartPolicy': 'Always' } },
  { id: 'autoscaler-idle-negative', invalid: { 'cluster.autoscalerOptions.idleTimeoutSeconds': -1 },
    valid: { 'cluster.autoscalerOptions.idleTimeoutSeconds': 0 }, says: /autoscalerOptions.idleTimeoutSeconds/ },
  { id: 'autoscaler-reserved-env', invalid: { 'cluster.autoscalerOptions.env': env('KUBERAY_GEN_AUTOSCALER_START_CMD') },
    valid: { 'cluster.autoscalerOptions.env': env('OTHER') }, at: 'cluster.autoscalerOptions.env.0', says: /must not contain KUBERAY_GEN/ },
  { id: 'autoscaler-unbounded', given: { ...AUTOSCALING, 'groupRay.resources.limits': { 'nvidia.com/gpu': 1 } },
    invalid: { 'group.maxReplicas': null }, valid: { 'group.maxReplicas': 4 } },
  { id: 'idle-termination-negative', kinds: ['RayCluster'], given: IDLE,
    invalid: { 'cluster.idleTerminationOptions.timeoutSeconds': -1 }, says: /timeoutSeconds must be non-negative/ },
  { id: 'idle-termination-autoscaler', kinds: ['RayCluster'], given: IDLE, invalid: { 'cluster.enableInTreeAutoscaling': false },
    at: 'cluster.idleTerminationOptions', says: /requires enableInTreeAutoscaling/ },
  { id: 'idle-termination-needs-v2', kinds: ['RayCluster'], given: IDLE, invalid: { 'cluster.autoscalerOptions.version': 'v1' },
    at: 'cluster.idleTerminationOptions', says: /requires autoscaler v2/ },
  { id: 'idle-termination-version', kinds: ['RayCluster'], given: IDLE, invalid: { [RAY]: '3' }, valid: { [RAY]: '3.0.0.dev0' },
    at: 'cluster.idleTerminationOptions', says: /requires Ray version 2.60/ },
  { id: 'job-idle-termination', kinds: ['RayJob', 'RayCronJob'], invalid: IDLE, valid: V2,
    at: 'cluster.idleTerminationOptions', says: /not supported for RayJob/ },
  { id: 'service-idle-termination', kinds: ['RayService'], invalid: IDLE, valid: V2,
    at: 'cluster.idleTerminationOptions', says: /not supported for RayService/ },
];

const REDIS = { 'ft.redisAddress': 'redis:6379' };
const ROCKSDB = { 'ft.backend': 'rocksdb' };
const FT_ENABLED = 'metadata.annotations.ray|io/ft-enabled';
const FT_NAMESPACE = 'metadata.annotations.ray|io/external-storage-namespace';
const ANNOTATED: Case['kinds'] = ['RayCluster', 'RayJob', 'RayService'];
const PAIR = 'ft.activePassiveHeadOptions';
const mount = (name: string, mountPath: string) => [{ name, mountPath }];

// prettier-ignore
export const faultToleranceCases: Case[] = [
  { id: 'ft-twice', kinds: ANNOTATED, given: REDIS, invalid: { [FT_ENABLED]: 'false' }, valid: { [FT_ENABLED]: '' }, says: /are both set/ },
  { id: 'ft-implicit', kinds: ANNOTATED, given: { 'headRay.env': env('RAY_REDIS_ADDRESS') }, invalid: { [FT_ENABLED]: 'yes' },
    valid: { [FT_ENABLED]: 'TRUE' }, at: 'headRay.env.0', says: /implicitly enables/ },
  { id: 'ft-implicit', kinds: ['RayCronJob'], given: { [FT_ENABLED]: 'true', [`spec.jobTemplate.${FT_ENABLED}`]: 'true' },
    invalid: { 'headRay.env': env('RAY_REDIS_ADDRESS') }, at: 'headRay.env.0', says: /implicitly enables/ },
  { id: 'ft-password', given: { ...REDIS, 'ft.redisPassword.value': 'x' }, invalid: { 'head.rayStartParams.redis-password': 'x' },
    valid: { 'head.rayStartParams.redis-password': '' }, says: /cannot set `redis-password`/ },
  { id: 'ft-password', given: REDIS, invalid: { 'headRay.env': [{ name: 'REDIS_PASSWORD' }] },
    valid: { 'headPod.containers.1': { name: 'sidecar', image: 'x', env: env('REDIS_PASSWORD') } },
    at: 'headRay.env.0', says: /cannot set `REDIS_PASSWORD`/ },
  { id: 'ft-address', given: REDIS, invalid: { 'headRay.env': env('RAY_REDIS_ADDRESS') },
    valid: { 'groupRay.env': env('RAY_REDIS_ADDRESS') }, at: 'headRay.env.0', says: /cannot set `RAY_REDIS_ADDRESS`/ },
  { id: 'ft-namespace', kinds: ANNOTATED, given: REDIS, invalid: { [FT_NAMESPACE]: 'x' }, valid: { [FT_NAMESPACE]: '' },
    says: /external-storage-namespace/ },
  { id: 'redis-username', invalid: { 'head.rayStartParams.redis-username': 'x' },
    valid: { 'head.rayStartParams.redis-username': '' }, says: /cannot set redis username/ },
  { id: 'redis-username', invalid: { 'headRay.env': env('REDIS_USERNAME') }, at: 'headRay.env.0', says: /cannot set redis username/ },
  { id: 'ft-redis-storage', given: REDIS, invalid: { 'ft.storage': {} }, says: /Storage when backend is 'redis'/ },
  { id: 'ft-redis-address', invalid: { 'ft.redisAddress': '' }, valid: REDIS, says: /RedisAddress must be set/ },
  { id: 'rocksdb-gate', closed: 'GCSFaultToleranceEmbeddedStorage', invalid: ROCKSDB, valid: REDIS, says: /EmbeddedStorage feature gate/ },
  { id: 'rocksdb-redis-fields', given: ROCKSDB, invalid: { 'ft.redisPassword': {} }, valid: { 'ft.redisAddress': '' },
    says: /RedisPassword when backend is 'rocksdb'/ },
  { id: 'rocksdb-claim', given: { ...ROCKSDB, 'ft.storage.claimName': 'gcs' }, invalid: { 'ft.storage.storageClassName': '' },
    valid: { 'ft.storage.accessModes': [] }, says: /mutually exclusive with size/ },
  { id: 'rocksdb-reserved', given: ROCKSDB, invalid: { 'headRay.env': env('RAY_gcs_storage_path') }, at: 'headRay.env.0',
    says: /RAY_gcs_storage/ },
  { id: 'rocksdb-reserved', given: ROCKSDB, invalid: { 'headRay.volumeMounts': mount('data', '/data/gcs') },
    valid: { 'groupRay.volumeMounts': mount('data', '/data/gcs') }, at: 'headRay.volumeMounts.0', says: /a volume mount named/ },
  { id: 'rocksdb-reserved', given: ROCKSDB, invalid: { 'headPod.volumes': [{ name: 'gcs-storage' }] }, at: 'headPod.volumes.0',
    says: /a volume named/ },
  { id: 'active-passive-gate', closed: 'GCSFaultToleranceActivePassiveHead', given: REDIS, invalid: { [`${PAIR}.enabled`]: true },
    valid: { [`${PAIR}.enabled`]: false }, says: /ActivePassiveHead feature gate/ },
  { id: 'active-passive-backend', given: { [`${PAIR}.enabled`]: true }, invalid: ROCKSDB, valid: REDIS, at: `${PAIR}.enabled`,
    says: /only supported with the 'redis'/ },
  { id: 'active-passive-lease', given: REDIS, invalid: { [`${PAIR}.renewDeadlineSeconds`]: 15 },
    valid: { [`${PAIR}.renewDeadlineSeconds`]: 14 }, says: /leaseDurationSeconds/ },
  { id: 'active-passive-renew', given: REDIS, invalid: { [`${PAIR}.renewDeadlineSeconds`]: 2 },
    valid: { [`${PAIR}.renewDeadlineSeconds`]: 3 }, says: /retryPeriodSeconds/ },
];

const TOKEN = { 'cluster.authOptions.mode': 'token' };
const K8S_AUTH = 'cluster.authOptions.enableK8sTokenAuth';
const POLICY = 'cluster.networkPolicy';
const TLS = { 'cluster.tlsOptions.enabled': true };

// prettier-ignore
export const securityCases: Case[] = [
  { id: 'auth-version', given: TOKEN, invalid: { [RAY]: '2.9.0' }, valid: { [RAY]: '2.52' }, at: 'cluster.authOptions.mode',
    says: /minimum Ray version is 2.52/ },
  { id: 'auth-version', given: TOKEN, invalid: { [RAY]: '02.52.0' }, valid: { [RAY]: ' 2.052.0' }, at: 'cluster.authOptions.mode',
    says: /RayVersion format is invalid/ },
  { id: 'k8s-auth-mode', kinds: ['RayCluster'], invalid: { [K8S_AUTH]: true }, valid: { [K8S_AUTH]: false }, says: /not set to 'token'/ },
  { id: 'k8s-auth-version', kinds: ['RayCluster'], given: { ...TOKEN, [K8S_AUTH]: true }, invalid: { [RAY]: '2.54.0' },
    valid: { [RAY]: '2.55.0' }, at: K8S_AUTH, says: /minimum Ray version is 2.55/ },
  { id: 'k8s-auth-secret', kinds: ['RayCluster'], given: { ...TOKEN, [K8S_AUTH]: true },
    invalid: { 'cluster.authOptions.secretName': 'x' }, valid: { 'cluster.authOptions.secretName': '' }, says: /secretName is also set/ },
  { id: 'job-k8s-auth', kinds: ['RayJob', 'RayCronJob'], given: TOKEN, invalid: { [K8S_AUTH]: true }, says: /not supported for RayJob/ },
  { id: 'service-k8s-auth', kinds: ['RayService'], given: TOKEN, invalid: { [K8S_AUTH]: true }, says: /not supported for RayService/ },
  { id: 'netpol-gate', closed: 'RayClusterNetworkPolicy', invalid: { [POLICY]: {} }, says: /RayClusterNetworkPolicy feature gate/ },
  { id: 'netpol-direction', given: { [`${POLICY}.mode`]: 'DenyAllEgress' }, invalid: { [`${POLICY}.head.ingressRules`]: [{}] },
    valid: { [`${POLICY}.head.egressRules`]: [{}] }, says: /ingress is not restricted/ },
  { id: 'netpol-direction', given: { [`${POLICY}.workerGroups`]: [{ groupName: 'small', egressRules: [{}] }] },
    invalid: { [`${POLICY}.mode`]: 'DenyAllIngress' }, at: `${POLICY}.workerGroups.0.egressRules`, says: /egress is not restricted/ },
  { id: 'netpol-group-name', given: { 'group.groupName': 'Small' }, invalid: { [POLICY]: {} }, at: 'group.groupName', says: /DNS1123/ },
  { id: 'netpol-unknown-group', invalid: { [`${POLICY}.workerGroups`]: [{ groupName: 'large' }] },
    valid: { [`${POLICY}.workerGroups`]: [{ groupName: 'small' }] }, at: `${POLICY}.workerGroups.0.groupName`, says: /does not match any group/ },
  { id: 'tls-gate', closed: 'RayClusterMTLS', invalid: { 'cluster.tlsOptions': { enabled: false } }, says: /RayClusterMTLS feature gate/ },
  { id: 'tls-cert-manager', invalid: TLS, valid: { 'cluster.tlsOptions.enabled': false } },
  { id: 'tls-reserved-env', given: { 'groupRay.env': env('RAY_USE_TLS') }, invalid: TLS, valid: { 'cluster.tlsOptions': {} },
    at: 'groupRay.env.0', says: /cannot set RAY_USE_TLS/ },
  { id: 'tls-reserved-mount', given: { 'cluster.autoscalerOptions.volumeMounts': mount('ray-tls', '/tls') }, invalid: TLS,
    at: 'cluster.autoscalerOptions.volumeMounts.0', says: /volume mount named/ },
];

const COLLECTOR = 'cluster.historyServerOptions.collectorOptions';
const ENV = `${COLLECTOR}.env`;
const storage = (values: Record<string, string>) => ({
  [`${COLLECTOR}.image`]: 'x',
  [ENV]: variables(values),
});
const HISTORY = storage({ STORAGE_BACKEND: 'gcs', GCS_BUCKET: 'x' });
const valueFrom = { configMapKeyRef: { name: 'x', key: 'x' } };
const AZURE = { STORAGE_BACKEND: 'AzureBlob', AZURE_STORAGE_ACCOUNT_URL: 'x' };
const OSS = { STORAGE_BACKEND: 'aliyunoss', OSS_BUCKET: 'x', OSS_ENDPOINT: 'x' };

// prettier-ignore
export const historyCases: Case[] = [
  { id: 'history-gate', closed: 'RayClusterHistoryServer', invalid: HISTORY, at: 'cluster.historyServerOptions', says: /HistoryServer feature gate/ },
  { id: 'history-collector', invalid: { 'cluster.historyServerOptions': {} }, valid: HISTORY, says: /collectorOptions must be set/ },
  { id: 'history-collector-image', version: [1, 7, 0], given: HISTORY, invalid: { [`${COLLECTOR}.image`]: null } },
  { id: 'history-reserved-env', given: HISTORY, invalid: { [`${ENV}.2`]: { name: 'RAY_ROLE' } }, says: /must not contain RAY_ROLE/ },
  { id: 'history-backend', given: HISTORY, invalid: { [`${ENV}.0`]: { name: 'STORAGE_BACKEND', valueFrom } },
    valid: storage({ STORAGE_BACKEND: 'localtest' }), says: /literal string value/ },
  { id: 'history-backend-env', given: storage({ STORAGE_BACKEND: 's3' }), invalid: { [`${ENV}.1`]: { name: 'S3_REGION' } },
    valid: { [`${ENV}.1`]: { name: 'S3_REGION', valueFrom } }, at: ENV, says: /S3_REGION/ },
  { id: 'history-backend-env', invalid: storage({ ...AZURE, AZURE_STORAGE_AUTH_MODE: ' Connection_String' }), valid: storage(AZURE),
    at: ENV, says: /AZURE_STORAGE_CONNECTION_STRING/ },
  { id: 'history-backend-env', invalid: storage(OSS), valid: storage({ ...OSS, OSS_REGION: 'x' }), at: ENV, says: /OSS_REGION/ },
  { id: 'history-container', given: { 'groupPod.containers.1': { name: 'ray-history-collector' } }, invalid: HISTORY,
    at: 'groupPod.containers.1', says: /must not define a container/ },
];

const ref = (key: string, name?: string) => ({
  name,
  valueFrom: { nodeRef: { fieldPath: `metadata.labels['${key}']` } },
});
const REFS = { 'group.labelRefs': [ref('zone')] };
const FIELD_PATH = 'group.labelRefs.0.valueFrom.nodeRef.fieldPath';
const OVERWRITE = 'group.template.metadata.annotations.ray|io/overwrite-container-cmd';

// prettier-ignore
export const labelRefCases: Case[] = [
  { id: 'label-refs-gate', closed: 'NodeLabelDelivery', invalid: REFS, valid: { 'group.labelRefs': [] }, says: /NodeLabelDelivery feature gate/ },
  { id: 'label-refs-webhooks', invalid: REFS },
  { id: 'label-refs-allowlist', invalid: REFS },
  { id: 'label-refs-version', given: REFS, invalid: { [RAY]: '2.44.1' }, valid: { [RAY]: '2.45.0' }, at: 'group.labelRefs' },
  { id: 'label-refs-overwrite-cmd', given: REFS, invalid: { [OVERWRITE]: 'True' }, valid: { [OVERWRITE]: 'false' }, at: 'group.labelRefs' },
  { id: 'label-refs-ray-start', given: { ...REFS, 'groupRay.command': ['ray'] }, invalid: { 'groupRay.args': ['start'] } },
  { id: 'label-refs-reserved-env', given: REFS, invalid: { 'groupRay.env': env('RAY_NODE_LABELS_JSON') }, at: 'groupRay.env.0' },
  { id: 'label-refs-start-param', given: REFS, invalid: { 'group.rayStartParams.labels-file': '' } },
  { id: 'label-refs-field-path', given: REFS, invalid: { [FIELD_PATH]: 'metadata.labels["zone"]' } },
  { id: 'label-refs-key-syntax', given: REFS, invalid: { [FIELD_PATH]: "metadata.labels['a b']" } },
  { id: 'label-refs-key-syntax', given: REFS, invalid: { 'group.labelRefs.0.name': '-zone' } },
  { id: 'label-refs-duplicate', given: REFS, invalid: { 'group.labelRefs.1': ref('rack', 'zone') }, valid: { 'group.labelRefs.1': ref('zone', 'area') } },
  { id: 'label-refs-static-conflict', given: REFS, invalid: { 'group.labels.zone': '' }, at: 'group.labelRefs.0' },
];
