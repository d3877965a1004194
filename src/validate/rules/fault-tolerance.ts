import type { Field } from '../field.ts';
import type { Match, Rule } from '../rule.ts';
import type { ClusterView } from '../views.ts';
import { gateRule, reservedMounts } from './common.ts';

const ENABLED_ANNOTATION = 'ray.io/ft-enabled';
const DEFAULT_LEASE_SECONDS = { leaseDurationSeconds: 15, renewDeadlineSeconds: 10, retryPeriodSeconds: 2 };

type LeaseSetting = keyof typeof DEFAULT_LEASE_SECONDS;

function usesRocksDb({ faultTolerance }: ClusterView): boolean {
  return faultTolerance.get('backend').text === 'rocksdb';
}

function usesRedis(cluster: ClusterView): boolean {
  return cluster.faultTolerance.isSet && !usesRocksDb(cluster);
}

function activePassive({ faultTolerance }: ClusterView): Field {
  return faultTolerance.get('activePassiveHeadOptions');
}

function notLongerThan(cluster: ClusterView, longer: LeaseSetting, shorter: LeaseSetting): Match {
  const options = activePassive(cluster);
  const seconds = (setting: LeaseSetting) => options.get(setting).numberOr(DEFAULT_LEASE_SECONDS[setting]);
  const at = options.get(longer).ifSet ?? options.get(shorter);
  return seconds(longer) <= seconds(shorter) && { at, detail: `${seconds(longer)} <= ${seconds(shorter)}` };
}

export const faultToleranceRules: readonly Rule<ClusterView>[] = [
  {
    id: 'ft-twice',
    by: { reconciler: '1.3' },
    message: 'fault tolerance is set both by annotation and in gcsFaultToleranceOptions',
    fix: 'Remove the annotation.',
    check: ({ faultTolerance, annotations }) =>
      faultTolerance.isSet && annotations.get(ENABLED_ANNOTATION).ifNonEmpty,
  },
  {
    id: 'ft-implicit',
    by: { reconciler: '1.3' },
    message: 'RAY_REDIS_ADDRESS is set while fault tolerance is off',
    fix: 'Remove it, and use gcsFaultToleranceOptions.redisAddress.',
    check: ({ faultTolerance, annotations, head }) =>
      !faultTolerance.isSet &&
      annotations.get(ENABLED_ANNOTATION).text.toLowerCase() !== 'true' &&
      head.env.named('RAY_REDIS_ADDRESS'),
  },
  {
    id: 'ft-password',
    by: { reconciler: '1.3' },
    message: 'the Redis password is set outside gcsFaultToleranceOptions',
    fix: 'Remove it, and use gcsFaultToleranceOptions.redisPassword.',
    check: ({ faultTolerance, head }) =>
      faultTolerance.isSet && [
        head.startParams.get('redis-password').ifNonEmpty,
        ...head.env.named('REDIS_PASSWORD'),
      ],
  },
  {
    id: 'ft-address',
    by: { reconciler: '1.3' },
    message: 'the Redis address is set outside gcsFaultToleranceOptions',
    fix: 'Remove it, and use gcsFaultToleranceOptions.redisAddress.',
    check: ({ faultTolerance, head }) => faultTolerance.isSet && head.env.named('RAY_REDIS_ADDRESS'),
  },
  {
    id: 'ft-namespace',
    by: { reconciler: '1.3' },
    message: 'the storage namespace is set outside gcsFaultToleranceOptions',
    fix: 'Remove the annotation, and use gcsFaultToleranceOptions.externalStorageNamespace.',
    check: ({ faultTolerance, annotations }) =>
      faultTolerance.isSet && annotations.get('ray.io/external-storage-namespace').ifNonEmpty,
  },
  {
    id: 'redis-username',
    by: { reconciler: '1.3' },
    message: 'the Redis username is set outside gcsFaultToleranceOptions',
    fix: 'Remove it, and use gcsFaultToleranceOptions.redisUsername.',
    check: ({ head }) => [
      head.startParams.get('redis-username').ifNonEmpty,
      ...head.env.named('REDIS_USERNAME'),
    ],
  },
  {
    id: 'ft-redis-storage',
    by: { reconciler: '1.7' },
    message: 'storage is set for the Redis backend, which has none',
    fix: 'Remove it, or set backend: rocksdb.',
    check: (cluster) => usesRedis(cluster) && cluster.faultTolerance.get('storage').ifSet,
  },
  {
    id: 'ft-redis-address',
    by: { reconciler: '1.8' },
    message: 'the Redis backend has no address',
    fix: 'Set gcsFaultToleranceOptions.redisAddress.',
    check: (cluster) => usesRedis(cluster) && cluster.faultTolerance.get('redisAddress').ifNoText,
  },
  gateRule({
    id: 'rocksdb-gate',
    by: { reconciler: '1.7' },
    gate: 'GCSFaultToleranceEmbeddedStorage',
    feature: 'the RocksDB backend',
    check: (cluster) => cluster.faultTolerance.get('backend').if(usesRocksDb(cluster)),
  }),
  {
    id: 'rocksdb-redis-fields',
    by: { reconciler: '1.7' },
    message: 'a Redis setting is given to the RocksDB backend',
    fix: 'Remove it.',
    check: (cluster) =>
      usesRocksDb(cluster) && [
        cluster.faultTolerance.get('redisAddress').ifNonEmpty,
        cluster.faultTolerance.get('redisUsername').ifSet,
        cluster.faultTolerance.get('redisPassword').ifSet,
        cluster.faultTolerance.get('externalStorageNamespace').ifNonEmpty,
      ],
  },
  {
    id: 'rocksdb-claim',
    by: { reconciler: '1.7' },
    message: 'storage both names an existing claim and describes a new one',
    fix: 'Remove either claimName, or size, storageClassName and accessModes.',
    check: (cluster) => {
      const storage = cluster.faultTolerance.get('storage');
      return (
        usesRocksDb(cluster) &&
        storage.get('claimName').ifNonEmpty && [
          storage.get('size').ifSet,
          storage.get('storageClassName').ifSet,
          storage.get('accessModes').ifNonEmpty,
        ]
      );
    },
  },
  {
    id: 'rocksdb-reserved',
    by: { reconciler: '1.7' },
    message: 'the head sets a variable, volume or mount that the RocksDB backend reserves',
    fix: 'Leave RAY_gcs_storage, RAY_gcs_storage_path, the volume gcs-storage and /data/gcs to the operator.',
    check: (cluster) =>
      usesRocksDb(cluster) && [
        ...cluster.head.env.named('RAY_gcs_storage', 'RAY_gcs_storage_path'),
        ...reservedMounts(cluster.head.container, 'gcs-storage', '/data/gcs'),
        ...cluster.head.pod.get('volumes').named('gcs-storage'),
      ],
  },
  gateRule({
    id: 'active-passive-gate',
    by: { reconciler: '1.8' },
    gate: 'GCSFaultToleranceActivePassiveHead',
    feature: 'an active-passive head',
    check: (cluster) => activePassive(cluster).get('enabled').ifTrue,
  }),
  {
    id: 'active-passive-backend',
    by: { reconciler: '1.8' },
    message: 'an active-passive head needs the Redis backend',
    fix: 'Use backend: redis, or turn it off.',
    check: (cluster) => usesRocksDb(cluster) && activePassive(cluster).get('enabled').ifTrue,
  },
  {
    id: 'active-passive-lease',
    by: { crd: '1.8' },
    message: 'leaseDurationSeconds does not exceed renewDeadlineSeconds',
    fix: 'Lengthen the lease or shorten the deadline. They default to 15 and 10.',
    check: (cluster) => notLongerThan(cluster, 'leaseDurationSeconds', 'renewDeadlineSeconds'),
  },
  {
    id: 'active-passive-renew',
    by: { crd: '1.8' },
    message: 'renewDeadlineSeconds does not exceed retryPeriodSeconds',
    fix: 'Lengthen the deadline or shorten the period. They default to 10 and 2.',
    check: (cluster) => notLongerThan(cluster, 'renewDeadlineSeconds', 'retryPeriodSeconds'),
  },
];
