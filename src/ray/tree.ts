/** Reading a snapshot as a whole. */
import type { Kind, ObjectOf, Pod, RayCluster, RayKind, Service } from '../model/objects.ts';
import type { Holdings } from '../model/report.ts';
import type { Gap, Gaps, Snapshot } from '../model/snapshot.ts';
import { heldBy } from './pods.ts';
import { holdsBalancer, isDisowned } from './services/clouds.ts';

export const isKind = <K extends RayKind>(snapshot: Snapshot, kind: K): snapshot is Snapshot<ObjectOf<K>> =>
  snapshot.object.kind === kind;

/** The object and every Ray object below it. */
export const family = (snapshot: Snapshot): Snapshot[] => [snapshot, ...snapshot.children.flatMap(family)];

export const clustersOf = (snapshot: Snapshot): Snapshot<RayCluster>[] =>
  family(snapshot).filter((member) => isKind(member, 'RayCluster'));

/** Heads and workers. */
export const rayPods = (snapshot: Snapshot): Pod[] => family(snapshot).flatMap((member) => member.pods);

/** Every Pod that is the object's: also those of its Jobs, and of children that are gone. */
export const allPods = (snapshot: Snapshot): Pod[] =>
  family(snapshot).flatMap(({ pods, jobs, remains }) => [
    ...pods,
    ...jobs.flatMap((job) => job.pods),
    ...remains.pods,
  ]);

export const allServices = (snapshot: Snapshot): Service[] =>
  family(snapshot).flatMap(({ services, remains }) => [...services, ...remains.services]);

export function holdings(pods: readonly Pod[], services: readonly Service[]): Holdings {
  return {
    gpus: heldBy(pods, 'gpu'),
    loadBalancers: services.filter(holdsBalancer).length,
  };
}

/** What removing these frees. A disowned load balancer outlives its Service. */
export const freeable = (pods: readonly Pod[], services: readonly Service[]): Holdings =>
  holdings(
    pods,
    services.filter((service) => !isDisowned(service)),
  );

export const holdingsOf = (snapshot: Snapshot): Holdings =>
  holdings(allPods(snapshot), allServices(snapshot));

/** The gap that hides any of these kinds, a lasting one first. */
export function gapIn({ gaps }: { readonly gaps: Gaps }, ...kinds: Kind[]): Gap | undefined {
  const found = kinds.flatMap((kind) => gaps[kind] ?? []);
  return found.find((gap) => gap.lasting) ?? found[0];
}

/** Pods are found through their owners, so an unread owner hides them too. */
export function podGap(snapshot: Snapshot): Gap | undefined {
  const owners: Record<RayKind, Kind[]> = {
    RayCluster: [],
    RayJob: ['RayCluster'],
    RayService: ['RayCluster'],
    RayCronJob: ['RayCluster', 'RayJob'],
  };
  // Jobs only lead to a submitter, and people may do without the right to read them.
  const jobs = snapshot.gaps.Job?.lasting ? undefined : snapshot.gaps.Job;
  return gapIn(snapshot, 'Pod', ...owners[snapshot.object.kind]) ?? jobs;
}
