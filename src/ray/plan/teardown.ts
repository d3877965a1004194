/** The steps that take a suspended object down: Pods, then Services. */
import { isDeepStrictEqual } from 'node:util';
import type { Pod, Service } from '../../model/objects.ts';
import type { Action } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { SuspensionRecord } from '../../model/stored.ts';
import { plural, span } from '../../words.ts';
import { whyOverridden } from '../attempts.ts';
import { holdsQuota, isHeld, liveWorkloads } from '../kueue.ts';
import { isDeleting, refOf } from '../meta.ts';
import { whyStillThere } from '../pods.ts';
import { currentRecord } from '../record.ts';
import { isDisowned, isLoadBalancer } from '../services/clouds.ts';
import { addressesOf } from '../services/exposure.ts';
import { allIngresses, ingressRoutingTo } from '../services/ingresses.ts';
import { whyNeeded } from '../services/policy.ts';
import { readRelease, releasePatch } from '../services/release.ts';
import { isGoing, type ServiceStanding, surveyServices } from '../services/states.ts';
import { readRecord } from '../stored.ts';
import { allPods, allServices, freeable, gapIn, holdings, isKind, podGap } from '../tree.ts';
import { deleting, deletingPod, patching, recording } from './actions.ts';
import type { Draft } from './draft.ts';

/** How long to watch for a deleted Service's return. A live operator needs about 10 ms. */
const RETURN_WINDOW = 1000;

/** Deletes at once, rather than after the operator's pause. Where that is refused, the operator still will. */
export function deletePods(draft: Draft<unknown>, pods: readonly Pod[], why?: string): void {
  for (const pod of pods.filter((each) => !isDeleting(each))) {
    const attempt = draft.act(deletingPod(pod, { why, frees: holdings([pod], []) }));
    if (attempt?.outcome === 'refused') {
      draft.say('warning', `${attempt.message}; waiting for the operator to delete the Pods`, 'delete-pods');
    }
  }
}

/** Waits until no Pod exists, terminating ones included. */
export function podsGone(draft: Draft): boolean {
  if (!draft.sees('Pod', podGap(draft.snapshot))) return false;
  const pods = allPods(draft.snapshot);
  for (const pod of pods) draft.wait(refOf(pod), whyStillThere(pod, draft.now));
  const took = draft.age('teardown');
  const count = draft.peak('pods', pods.length);
  if (count > 0 && pods.length === 0) {
    draft.say('done', `${plural(count, 'Pod')} gone${took >= 1000 ? ` (${span(took)})` : ''}`, 'pods-gone');
  }
  return pods.length === 0;
}

export function surveyFor(draft: Draft, record = currentRecord(draft.snapshot, draft.request.services)) {
  const { force } = draft.request;
  return surveyServices(draft.snapshot, {
    record,
    force,
    attempts: draft.memory.attempts,
  });
}

/** Says that Services wait their turn, for a run that ends before it comes. */
export function holdServices(draft: Draft): void {
  if (!draft.isWaiting) return;
  for (const { name } of surveyFor(draft).standings.filter(({ todo }) => todo)) {
    draft.wait(`service/${name}`, 'untouched until every Pod is gone');
  }
}

/** Stores the record if it is not stored as it should be. Returns why not, if that is refused. */
export function storeRecord(draft: Draft, record: SuspensionRecord): string | undefined {
  const { object } = draft.snapshot;
  if (draft.writesTo(object.metadata.uid)) return undefined;
  const attempt = draft.act(
    patching('record', object, { metadata: recording(record) }, { variant: JSON.stringify(record) }),
  );
  return (
    attempt &&
    (attempt.message ?? whyOverridden(attempt) ?? 'the record was removed as soon as it was written')
  );
}

/** What giving up the Service's external addresses is called in a plan; undefined if it has none. */
export function givingUp(service: Service): string | undefined {
  return addressesOf(service).length > 0 ? `gives up ${addressesOf(service).join(', ')}` : undefined;
}

export function releasing(snapshot: Snapshot, service: Service, why: string): Action {
  const patch = releasePatch(service, ingressRoutingTo(service, allIngresses(snapshot)) !== undefined);
  return patching('release', service, patch, { why, frees: holdings([], [service]) });
}

export function warnIfDisowned(draft: Draft<unknown>, service: Service): void {
  if (isLoadBalancer(service) && isDisowned(service))
    draft.say('warning', `the load balancer of ${refOf(service)} is disowned, so the cloud keeps it`);
}

/** Whether it is known which Services the Ingresses need, or that this cannot be known. */
export function ingressesRead(draft: Draft): boolean {
  const gap = gapIn(draft.snapshot, 'Ingress');
  if (!gap?.lasting) return draft.sees('Ingress', gap);
  if (allServices(draft.snapshot).length > 0)
    draft.say('note', `not checked for Ingresses that route to its Services: ${gap.message}`);
  return true;
}

/** The operator deletes a RayService's Services, and a deleted cluster's go with it, whatever would keep them. */
export function warnOfServicesLostWithClusters(draft: Draft): void {
  const { snapshot } = draft;
  if (isKind(snapshot, 'RayCluster') || isKind(snapshot, 'RayCronJob')) return;
  if (gapIn(snapshot, 'Ingress')?.lasting) ingressesRead(draft);
  const own = isKind(snapshot, 'RayService') ? snapshot.services : [];
  for (const service of [...own, ...snapshot.children.flatMap(({ services }) => services)]) {
    const why = whyNeeded(service, allIngresses(snapshot));
    if (why) draft.say('warning', `${refOf(service)} is deleted with the cluster, though ${why}`);
  }
}

function announce(draft: Draft, { name, state, service }: ServiceStanding): void {
  const made = (verb: 'release' | 'delete') =>
    draft.made(verb).find(({ action }) => action.kind === 'Service' && action.name === name);
  draft.ever(`releasing:${name}`, state === 'releasing');
  if (state === 'released' && service && made('release')) {
    const addresses = readRelease(service).value?.addresses ?? [];
    const freed = draft.ever(`releasing:${name}`, false) ? ', and its load balancer is gone' : '';
    const loss = addresses.length > 0 ? `; ${addresses.join(', ')} may not come back` : '';
    draft.say('done', `${name} released${freed}${loss}`);
    draft.say('note', 'only kubectl ray resume or cleanup brings a released Service back');
  }
  const deletion = made('delete');
  if (!deletion || (state !== 'deleted' && state !== 'recreated')) return;
  if (
    state === 'deleted' &&
    draft.snapshot.object.kind === 'RayCluster' &&
    !draft.reached(deletion.at + RETURN_WINDOW)
  ) {
    return draft.wait(`service/${name}`, 'deleted; watching for its return');
  }
  const fate = state === 'recreated' ? 'deleted, and recreated by the operator' : 'deleted';
  draft.say(
    'done',
    `${name} ${fate}${deletion.action.why ? `; ${deletion.action.why}` : ''}`,
    `deleted:${name}`,
  );
}

/**
 * Releases and deletes by the policy. The caller has seen that no Pod exists.
 * Returns the names of the Services still going; undefined if Services cannot be read.
 */
export function removeServices(draft: Draft): string[] | undefined {
  const { snapshot } = draft;
  if (!draft.sees('Service', gapIn(snapshot, 'Service'))) return undefined;
  const { standings, record } = surveyFor(draft);
  const going = standings.filter(isGoing).map(({ name }) => name);
  if (!ingressesRead(draft)) return going;
  const stored = readRecord(snapshot.object).value;

  for (const standing of standings) {
    const { name, state, message, service, todo } = standing;
    announce(draft, standing);
    if (state === 'failed') draft.fail(`service/${name}: ${message}`);
    else if (service && todo) {
      const entry = (from?: SuspensionRecord) => from?.services.find((each) => each.name === name);
      const isRecorded = isDeepStrictEqual(entry(stored), entry(record));
      const refusal = isRecorded ? undefined : storeRecord(draft, record);
      const action =
        todo === 'release'
          ? releasing(snapshot, service, givingUp(service) ?? `was ${message}`)
          : deleting(service, { why: givingUp(service), frees: freeable([], [service]) });
      if (todo === 'delete') warnIfDisowned(draft, service);
      if (refusal) draft.fail(`service/${name} is kept, since it cannot be recorded: ${refusal}`);
      else if (isRecorded || draft.preview) draft.insist({ ...action, recorded: entry(record) });
    } else if (isGoing(standing)) draft.wait(`service/${name}`, `${state}, ${message}`);
  }
  return going;
}

/** Under a hold, waits for Kueue to give the quota back. */
export function quotaReleased(draft: Draft): boolean {
  if (!isHeld(draft.snapshot)) return true;
  const holding = liveWorkloads(draft.snapshot).filter(holdsQuota);
  for (const workload of holding) draft.wait(refOf(workload), 'Kueue has not released its quota');
  if (draft.ever('quota', holding.length > 0) && holding.length === 0) draft.say('done', 'quota released');
  return holding.length === 0;
}
