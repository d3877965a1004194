/** What costs money for nothing, what does not finish deleting, and what a suspension left behind. */
import type { KubeObject } from '../../model/objects.ts';
import type { Finding, Holdings } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { plural, some, span } from '../../words.ts';
import { KUBERAY_FINALIZERS } from '../finalizers.ts';
import { foreignRecords } from '../foreign-records.ts';
import { workOn } from '../head.ts';
import { finishedAt, jobHasFinished, whyClusterStays, whyRayJobMayRun } from '../jobs.ts';
import { deletingSince, isDeleting, kubectl, kubectlRay, nameOf, rayOwnerOf, refOf } from '../meta.ts';
import { Annotation } from '../names.ts';
import { isDown, servicesOf } from '../phase.ts';
import { desiredPods, isHead, isReady } from '../pods.ts';
import { isLoadBalancer, whyProtected } from '../services/clouds.ts';
import { readRelease, releaseOf } from '../services/release.ts';
import { readRecord } from '../stored.ts';
import { isSuspended, specSuspends } from '../suspension.ts';
import { allPods, allServices, clustersOf, holdingsOf, rayPods } from '../tree.ts';
import { type Detector, finding, type Setting, warnAfterSettling } from './finding.ts';

const OTHER_FINALIZERS: Readonly<Record<string, string>> = {
  foregroundDeletion: 'its dependents to be deleted',
  orphan: 'the garbage collector to orphan its dependents',
  'service.kubernetes.io/load-balancer-cleanup': 'the cloud to delete the load balancer',
};

function costing(pods: number, { gpus, loadBalancers }: Holdings): string {
  const parts = [
    [pods, 'Pod'],
    [gpus, 'GPU'],
    [loadBalancers, 'load balancer'],
  ] as const;
  return parts.flatMap(([count, noun]) => (count > 0 ? plural(count, noun) : [])).join(', ');
}

export const finishedButRunning: Detector = (snapshot, setting) => {
  const { object } = snapshot;
  if (object.kind !== 'RayJob' || !jobHasFinished(object) || isDeleting(object)) return [];
  const pods = rayPods(snapshot).filter((pod) => !isDeleting(pod)).length;
  const cost = costing(pods, holdingsOf(snapshot));
  if (!cost) return [];
  const message = `finished ${span(setting.now - finishedAt(object))} ago, and still has ${cost}`;
  const work = clustersOf(snapshot)
    .map((cluster) => workOn(setting.heads?.get(cluster.object.metadata.uid)))
    .find(Boolean);
  const inUse = work ? `its cluster's head reports ${work}` : pods > 0 && whyRayJobMayRun(object);
  if (inUse) {
    const fix =
      'Let that work end, or stop it in Ray. Once nothing is needed from the cluster, delete the RayJob.';
    return [finding('finished-running', work ? 'info' : 'warning', `${message}; ${inUse}`, fix)];
  }
  const protections = allServices(snapshot).filter(isLoadBalancer).map(whyProtected);
  if (pods === 0 && protections.length > 0 && protections.every(Boolean)) {
    const fix = `It stays because ${protections[0]}. Change that first.`;
    return [finding('finished-running', 'info', message, fix)];
  }
  const intended = pods > 0 && whyClusterStays(object, setting.now);
  if (intended) {
    const remove = kubectl(setting, object.metadata.namespace, 'delete', refOf(object));
    return [finding('finished-running', 'info', `${message}; ${intended}`, `To free it now: ${remove}`)];
  }
  return [
    finding(
      'finished-running',
      'warning',
      message,
      kubectlRay(setting, 'cleanup', nameOf(object), '--finished'),
    ),
  ];
};

export const headOnly: Detector = ({ object, pods }, setting) => {
  if (object.kind !== 'RayCluster' || rayOwnerOf(object) || !object.spec.workerGroupSpecs?.length) return [];
  const [only] = pods;
  if (pods.length !== 1 || !only || !isHead(only) || !isReady(only) || desiredPods(object.spec) > 1)
    return [];
  const fix = `If nobody uses it: ${kubectlRay(setting, 'suspend', nameOf(object), '--if-idle')}`;
  return object.spec.suspend ? [] : [finding('head-only', 'info', 'its head runs with no workers', fix)];
};

function finalizersOf(object: KubeObject, snapshot: Snapshot, setting: Setting): Finding[] {
  const age = setting.now - deletingSince(object);
  return (object.metadata.finalizers ?? []).map((name) => {
    const own = KUBERAY_FINALIZERS.get(name);
    const waitsFor = own?.waitsFor ?? OTHER_FINALIZERS[name] ?? 'the controller that added it';
    const fix =
      own && object === snapshot.object
        ? `If the operator will not (${own.cost}): ${kubectlRay(setting, 'cleanup', nameOf(snapshot.object), '--finalizers')}`
        : 'Check the controller that owns that finalizer.';
    const message = `${refOf(object)} has been deleting for ${span(age)}: finalizer ${name} waits for ${waitsFor}`;
    return finding('stuck-deleting', warnAfterSettling(age), message, fix);
  });
}

export const stuckDeleting: Detector = (snapshot, setting) =>
  [
    snapshot.object,
    ...snapshot.services,
    ...snapshot.remains.services,
    ...snapshot.jobs.map(({ job }) => job),
  ]
    .filter(isDeleting)
    .flatMap((object) => finalizersOf(object, snapshot, setting));

export const unreadableRecords: Detector = ({ object, services }, setting) =>
  [
    { holder: object, key: Annotation.suspension, ...readRecord(object) },
    ...services.map((holder) => ({ holder, key: Annotation.released, ...readRelease(holder) })),
  ].flatMap(({ holder, key, problem }) => {
    if (!problem) return [];
    const remove = kubectl(setting, object.metadata.namespace, 'annotate', refOf(holder), `${key}-`);
    const fix = `Use the release that wrote it, or give up what it holds: ${remove}`;
    return finding('unreadable-record', 'warning', `${refOf(holder)}: ${problem}`, fix);
  });

export const passedOverRecords: Detector = (snapshot, setting) =>
  foreignRecords(snapshot).map(({ holder, key, message }) => {
    const remove = kubectl(setting, holder.metadata.namespace, 'annotate', refOf(holder), `${key}-`);
    return finding('foreign-record', 'warning', message, `Take from it what you need, then: ${remove}`);
  });

/** These concern the object with all below it, as a suspension does. */
export function suspensionFindings(snapshot: Snapshot, setting: Setting): Finding[] {
  const { object } = snapshot;
  if (isDeleting(object)) return [];
  const cleanup = kubectlRay(setting, 'cleanup', nameOf(object));
  if (isDown(snapshot)) {
    if (allPods(snapshot).length > 0) return [];
    const services = servicesOf(snapshot);
    const leftover = services
      .filter(({ todo }) => todo)
      .map(({ name, message }) => (message ? `${name} (${message})` : name));
    const kept = services.flatMap(({ state, service }) =>
      service && isLoadBalancer(service) && (state === 'kept' || state === 'recreated') ? service : [],
    );
    const release = kubectlRay(setting, 'cleanup', nameOf(object), '--services=auto');
    return [
      ...(leftover.length > 0
        ? [finding('leftover-services', 'warning', `suspended, but left with ${some(leftover, 5)}`, cleanup)]
        : []),
      ...kept.map((service) => {
        const protection = whyProtected(service);
        const fix = protection
          ? `It stays because ${protection}. Change that first, then: ${release}`
          : release;
        return finding('load-balancer-kept', 'info', `${refOf(service)} is still a load balancer`, fix);
      }),
    ];
  }
  if (isSuspended(snapshot) || (object.kind === 'RayJob' && jobHasFinished(object))) return [];
  const released =
    object.kind === 'RayCronJob'
      ? []
      : allServices(snapshot).filter((service) => releaseOf(service, readRecord(object).value));
  if (released.length > 0) {
    const message = `it was resumed, but ${some(released.map(refOf))} ${released.length === 1 ? 'is' : 'are'} still released`;
    return [finding('service-released', 'error', message, cleanup)];
  }
  const message = 'it was resumed, but what its suspension recorded is not restored yet';
  // A queued cluster keeps its record until it runs.
  const isExpected = object.kind === 'RayCluster' && specSuspends(object);
  return readRecord(object).value && !isExpected
    ? [finding('stale-record', 'warning', message, cleanup)]
    : [];
}
