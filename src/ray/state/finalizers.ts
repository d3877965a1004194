export const REDIS_FINALIZER = 'ray.io/gcs-ft-redis-cleanup-finalizer';

/** KubeRay's own finalizers: what each waits for, and what removing it costs. */
export const KUBERAY_FINALIZERS: ReadonlyMap<string, { readonly waitsFor: string; readonly cost: string }> =
  new Map([
    [
      REDIS_FINALIZER,
      {
        waitsFor: 'the operator to delete the Pods and run the Redis cleanup Job',
        cost: 'Redis keys may stay',
      },
    ],
    [
      'ray.io/idle-termination-cleanup-finalizer',
      { waitsFor: 'the operator to record an Event', cost: 'no DeletedIdleRayCluster Event is recorded' },
    ],
    [
      'ray.io/rayjob-finalizer',
      { waitsFor: 'the operator to stop the Ray job', cost: 'the Ray job may run on in a borrowed cluster' },
    ],
    [
      'ray.io/rayservice-finalizer',
      {
        waitsFor: 'the operator to delete its clusters',
        cost: 'its clusters are left to garbage collection',
      },
    ],
  ]);
