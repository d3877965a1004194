/** An object's phase, from its Pods, Services and Workloads. Its own status is only a hint. */
import type { Service } from '../model/objects.ts';
import type { Attempts } from '../model/plan.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { plural, some } from '../util/format.ts';
import { jobHasEnded } from './jobs.ts';
import type { Standing } from './kinds/adapter.ts';
import { stillRunning } from './kinds/cronjob.ts';
import { adapterFor } from './kinds/index.ts';
import { isQueued, queueLabelOf, whyQueued } from './kueue.ts';
import { foreignController, isDeleting } from './meta.ts';
import { currentRecord } from './record.ts';
import { addressesOf } from './services/exposure.ts';
import {
  isGoing,
  released,
  type ServiceStanding,
  standing,
  surveyServices,
  terminating,
} from './services/states.ts';
import { readRecord } from './stored.ts';
import { isDownElsewhere, isSuspended, specSuspends } from './suspension.ts';
import { allPods, allServices, gapIn, podGap } from './tree.ts';

const hasEnded = ({ object }: Snapshot): boolean => object.kind === 'RayJob' && jobHasEnded(object);

/** Whether the object is meant to have no Pods. */
export const isDown = (snapshot: Snapshot): boolean =>
  isSuspended(snapshot) && !hasEnded(snapshot) && snapshot.object.kind !== 'RayCronJob';

export function servicesOf(snapshot: Snapshot, attempts?: Attempts): ServiceStanding[] {
  if (snapshot.object.kind === 'RayCronJob') return snapshot.children.flatMap((child) => servicesOf(child));
  if (isDown(snapshot)) {
    const record = currentRecord(snapshot);
    return surveyServices(snapshot, { record, attempts }).standings;
  }
  const isOwn = (service: Service) => Number(snapshot.services.includes(service));
  return allServices(snapshot)
    .toSorted((a, b) => isOwn(b) - isOwn(a) || (a.metadata.name < b.metadata.name ? -1 : 1))
    .map((service) => {
      if (isDeleting(service)) return terminating(service, snapshot);
      return (
        released(service, snapshot, readRecord(snapshot.object).value) ??
        standing(service, 'active', addressesOf(service).join(', '))
      );
    });
}

function remainingServices(services: readonly ServiceStanding[]): string {
  const names = services.filter(({ state }) => state !== 'deleted').map(({ name }) => name);
  if (names.length === 0) return '';
  return `${plural(names.length, 'Service')} ${names.length === 1 ? 'remains' : 'remain'}: ${some(names, 5)}`;
}

function whileDown(snapshot: Snapshot, services: readonly ServiceStanding[]): Standing {
  const { object } = snapshot;
  const pods = allPods(snapshot).map(({ metadata }) => metadata.name);
  const going = services.filter(isGoing).map(({ name, state }) => `${name} (${state})`);
  const left = [
    ...(pods.length > 0 ? [`${plural(pods.length, 'Pod')} left: ${some(pods)}`] : []),
    ...(going.length > 0 ? [`${plural(going.length, 'Service')} left: ${some(going, 5)}`] : []),
  ];
  if (left.length > 0) return { phase: 'Suspending', message: left.join('; ') };

  const gap = podGap(snapshot) ?? gapIn(snapshot, 'Service');
  if (gap) return { phase: 'Unknown', message: gap.message };
  const controller = foreignController(object);
  if (controller && !isDownElsewhere(snapshot)) {
    return { phase: 'Suspending', message: `${controller} has not reported it suspended` };
  }
  return { phase: 'Suspended', message: remainingServices(services) };
}

export function phaseOf(snapshot: Snapshot, services = servicesOf(snapshot)): Standing {
  const { object } = snapshot;
  const adapter = adapterFor(object);
  if (isDeleting(object))
    return { phase: 'Deleting', message: `held by ${object.metadata.finalizers?.join(', ')}` };
  if (hasEnded(snapshot)) return adapter.running(snapshot);
  if (object.kind === 'RayCronJob') {
    return isSuspended(snapshot)
      ? { phase: 'Suspended', message: stillRunning(snapshot) }
      : adapter.running(snapshot);
  }
  const workloadGap = gapIn(snapshot, 'Workload');
  if (workloadGap && queueLabelOf(object) !== undefined && specSuspends(object)) {
    return { phase: 'Unknown', message: `queued or suspended: ${workloadGap.message}` };
  }
  if (isQueued(snapshot)) return { phase: 'Queued', message: whyQueued(snapshot) ?? 'waiting for Kueue' };
  if (isDown(snapshot)) return whileDown(snapshot, services);
  if (specSuspends(object)) return { phase: 'Starting', message: 'admitted; Kueue has not started it yet' };
  const gap = podGap(snapshot);
  return gap ? { phase: 'Unknown', message: gap.message } : adapter.running(snapshot);
}
