/** One pass of each controller, reduced to what a suspension depends on. */
import { isTrue, OPERATOR, ownedBy, ownerOf, type World } from './world.ts';

const conditions = (states: Record<string, boolean>) =>
  Object.entries(states).map(([type, holds]) => ({ type, status: holds ? 'True' : 'False' }));

function ensureService(world: World, owner, name: string, spec: object, labels: object): void {
  if (world.all('Service').some(({ metadata }) => metadata.name === name)) return;
  world.create({ kind: 'Service', metadata: { name, labels, ownerReferences: ownedBy(owner) }, spec });
}

function ensureClusterServices(world: World, cluster): void {
  const { name } = cluster.metadata;
  const selector = { 'ray.io/cluster': name };
  const exposed = { type: 'LoadBalancer', selector, ports: [{ name: 'gcs', port: 6379, nodePort: 30001 }] };
  ensureService(world, cluster, `${name}-head-svc`, exposed, { ...selector, 'ray.io/node-type': 'head' });
  const headless = { type: 'ClusterIP', clusterIP: 'None', selector, ports: [{ name: 'gcs', port: 6379 }] };
  ensureService(world, cluster, `${name}-headless`, headless, { 'ray.io/headless-worker-svc': name });
}

/**
 * `cluster` may come from a stale cache: Pods are then made all the same, and only the status write fails.
 * With `deletesServices` it is the operator of KubeRay PR 4935.
 */
export function reconcileCluster(world: World, cluster, deletesServices: boolean): void {
  const { name, uid } = cluster.metadata;
  if (!world.objects.has(uid)) return;
  const selector = { 'ray.io/cluster': name };
  let [suspending, suspended] = ['RayClusterSuspending', 'RayClusterSuspended'].map((type) =>
    Boolean(isTrue(cluster, type)),
  );
  if (!deletesServices || !(suspending || suspended)) ensureClusterServices(world, cluster);
  else if (world.all('Pod', cluster).length === 0)
    world.all('Service', cluster).forEach((service) => world.delete(service));

  if (suspending) world.all('Pod', cluster).forEach((pod) => world.delete(pod));
  else if (!suspended && !cluster.spec.suspend) {
    for (const type of ['head', 'worker']) {
      if (world.all('Pod', cluster).some(({ metadata }) => metadata.labels['ray.io/node-type'] === type))
        continue;
      const labels = { ...selector, 'ray.io/node-type': type, 'ray.io/group': 'gpu' };
      world.create({
        kind: 'Pod',
        metadata: { name: `${name}-${type}`, labels, ownerReferences: ownedBy(cluster) },
        spec: {},
      });
    }
  }

  const pods = world.all('Pod', cluster);
  if (suspending) [suspending, suspended] = [pods.length > 0, pods.length === 0];
  else if (suspended) suspended = Boolean(cluster.spec.suspend);
  else suspending = Boolean(cluster.spec.suspend);
  const ready = pods.length === 2 && pods.every((pod) => isTrue(pod, 'Ready'));
  const state =
    cluster.spec.suspend && pods.length === 0 ? 'suspended' : ready ? 'ready' : cluster.status?.state;
  const status = {
    state,
    head: name,
    conditions: conditions({ RayClusterSuspending: suspending, RayClusterSuspended: suspended }),
  };
  if (world.isCurrent(cluster)) world.patch(cluster, { status }, OPERATOR);
}

export function reconcileJob(world: World, job): void {
  const { name, annotations } = job.metadata;
  const [child] = world.all('RayCluster', job);
  const stage = job.status?.jobDeploymentStatus ?? '';
  const moveTo = (jobDeploymentStatus: string) =>
    world.patch(job, { status: { jobDeploymentStatus, seen: true } }, OPERATOR);

  if (job.spec.suspend && !job.spec.shutdownAfterJobFinishes) moveTo('ValidationFailed');
  else if (stage === 'Suspending') void (child ? world.delete(child) : moveTo('Suspended'));
  else if (stage === 'Suspended') moveTo(job.spec.suspend ? stage : 'Initializing');
  else if (stage === 'ValidationFailed') return;
  else if (job.spec.suspend) moveTo('Suspending');
  else if (!child) {
    const metadata = {
      name: `${name}-${job.metadata.resourceVersion}`,
      annotations,
      ownerReferences: ownedBy(job),
    };
    world.create({ kind: 'RayCluster', metadata, spec: job.spec.rayClusterSpec });
  } else if (child.status?.state === 'ready') {
    ensureService(
      world,
      job,
      `${name}-head-svc`,
      { type: 'ClusterIP', ports: [{ port: 8265 }] },
      { 'ray.io/originated-from-cr-name': name },
    );
    moveTo('Running');
  }
}

/** The kubelet and the garbage collector. */
export function runNode(world: World): void {
  for (const object of world.objects.values()) {
    const owner = ownerOf(object);
    if (object.metadata.deletionTimestamp && !object.metadata.finalizers)
      world.objects.delete(object.metadata.uid);
    else if (owner && !world.objects.has(owner)) world.delete(object);
    else if (object.kind === 'Pod')
      world.patch(
        object,
        { status: { phase: 'Running', conditions: conditions({ Ready: true }) } },
        'kubelet',
      );
  }
}

/** The service controller holds its finalizer for as long as the balancer exists. */
export function runCloud(world: World): void {
  for (const service of world.all('Service')) {
    const wanted = service.spec.type === 'LoadBalancer' && !service.metadata.deletionTimestamp;
    const finalizers = wanted ? ['service.kubernetes.io/load-balancer-cleanup'] : null;
    const status = wanted ? { loadBalancer: { ingress: [{ ip: '203.0.113.7' }] } } : null;
    world.patch(service, { metadata: { finalizers }, status }, 'cloud');
    if (service.metadata.deletionTimestamp) world.objects.delete(service.metadata.uid);
  }
}

export function runKueue(world: World): void {
  for (const workload of world.all('Workload')) {
    const owner = world.objects.get(ownerOf(workload));
    const report = (reserved: boolean, evicted: boolean) =>
      world.patch(
        workload,
        {
          status: {
            conditions: conditions({ QuotaReserved: reserved, Admitted: reserved, Evicted: evicted }),
          },
        },
        'kueue',
      );
    const isActive =
      owner.kind === 'RayJob'
        ? !['', 'Suspended'].includes(owner.status?.jobDeploymentStatus ?? '')
        : owner.status?.state === 'ready';

    if (!isTrue(workload, 'QuotaReserved')) {
      if (workload.spec.active) report(true, false);
    } else if (isTrue(workload, 'Evicted')) {
      if (!owner.spec.suspend) world.patch(owner, { spec: { suspend: true } }, 'kueue');
      else if (!isActive) report(false, true);
    } else if (!workload.spec.active) report(true, true);
    else world.patch(owner, { spec: { suspend: false } }, 'kueue');
  }
}
