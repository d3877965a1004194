/** Everything that `status` says of one object. */
import type { Pod, Service } from '../model/objects.ts';
import type { Attempts } from '../model/plan.ts';
import type { Report } from '../model/report.ts';
import type { Orphans, RayName, Snapshot } from '../model/snapshot.ts';
import { conditionsOf } from './conditions.ts';
import type { Setting } from './findings/finding.ts';
import { findingsOf } from './findings/index.ts';
import { jobHasEnded } from './jobs.ts';
import { adapterFor } from './kinds/index.ts';
import { kueueReport } from './kueue.ts';
import { isDeleting, nameOf } from './meta.ts';
import { isDown, phaseOf, servicesOf } from './phase.ts';
import { desiredGpus, desiredPods, heldBy, isReady, sum } from './pods.ts';
import { ingressReports } from './services/ingresses.ts';
import { standing } from './services/states.ts';
import { specSuspends, suspensionOf } from './suspension.ts';
import { allPods, allServices, clustersOf, gapIn, holdings, isKind, podGap, rayPods } from './tree.ts';

function desiredOf(snapshot: Snapshot): number {
  const { object } = snapshot;
  if (isDown(snapshot) || isDeleting(object)) return 0;
  if (object.kind === 'RayCronJob') return sum(snapshot.children.map(desiredOf));
  // Live clusters come first: an autoscaler changes their specs, not their parent's.
  const live = clustersOf(snapshot).map((cluster) => cluster.object);
  if (object.kind === 'RayJob' && jobHasEnded(object)) {
    return sum(live.filter((cluster) => !specSuspends(cluster)).map(({ spec }) => desiredPods(spec)));
  }
  const template = adapterFor(object).clusterSpec(object);
  const specs = live.length > 0 ? live.map(({ spec }) => spec) : template ? [template] : [];
  return sum(specs.map(desiredPods));
}

/** Pass undefined for what could not be read. */
function counts(
  desired: number,
  counted: readonly Pod[],
  pods?: readonly Pod[],
  services?: readonly Service[],
) {
  const known = (count: number) => (pods ? count : null);
  return {
    pods: {
      desired,
      existing: known(counted.length),
      ready: known(counted.filter(isReady).length),
      terminating: known(counted.filter(isDeleting).length),
    },
    gpus: known(heldBy(pods ?? [], 'gpu')),
    cpus: known(Math.round(heldBy(pods ?? [], 'cpu') * 1000) / 1000),
    memoryBytes: known(Math.round(heldBy(pods ?? [], 'memory'))),
    loadBalancers: services ? holdings([], services).loadBalancers : null,
  };
}

export function reportOn(snapshot: Snapshot, setting: Setting, attempts?: Attempts): Report {
  const { object } = snapshot;
  const services = servicesOf(snapshot, attempts);
  const current = phaseOf(snapshot, services);
  const pods = allPods(snapshot);
  const spec = adapterFor(object).clusterSpec(object);
  const suspension = suspensionOf(snapshot);
  return {
    ...nameOf(object),
    createdAt: object.metadata.creationTimestamp,
    ...current,
    ...counts(
      desiredOf(snapshot),
      // A submitter is not one of the desired Pods, but it is one that has yet to go.
      isDown(snapshot) ? pods : rayPods(snapshot),
      podGap(snapshot) ? undefined : pods,
      gapIn(snapshot, 'Service') ? undefined : allServices(snapshot),
    ),
    gpusWhenRunning: spec ? desiredGpus(spec) : 0,
    services: services.map(({ name, type, state, message }) => ({ name, type, state, message })),
    ingresses: ingressReports(snapshot),
    conditions: isKind(snapshot, 'RayCluster') ? conditionsOf(snapshot, current) : [],
    kueue: kueueReport(snapshot),
    suspension: suspension && { by: suspension.by, at: suspension.at, reason: suspension.reason },
    findings: findingsOf(snapshot, setting),
  };
}

/** A report on an object that does not exist, with the orphans that it left if they were looked for. */
export function reportAbsent(name: RayName, message: string, orphans?: Orphans): Report {
  return {
    ...name,
    createdAt: null,
    phase: 'Absent',
    message,
    ...counts(0, orphans?.pods ?? [], orphans?.pods, orphans?.services),
    gpusWhenRunning: 0,
    services: (orphans?.services ?? []).map((service) => {
      const { service: _, ...report } = standing(service, 'leftover', 'it has no owner');
      return report;
    }),
    ingresses: [],
    conditions: [],
    kueue: null,
    suspension: null,
    findings: [],
  };
}
