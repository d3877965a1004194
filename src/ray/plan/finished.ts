/** `cleanup --finished`: what a finished RayJob left running. The RayJob itself stays. */
import type { RayJob, Service } from '../../model/objects.ts';
import type { CleanupRequest } from '../../model/request.ts';
import { some, span } from '../../words.ts';
import { finishedAt, jobIsAbandoned, whyClusterStays } from '../jobs.ts';
import { controllerOf, isDeleting, refOf } from '../meta.ts';
import { whyStillThere } from '../pods.ts';
import { releasePatch } from '../services/exposure.ts';
import { terminating, treatment } from '../services/states.ts';
import { specSuspends } from '../suspension.ts';
import { allServices, clustersOf, gapIn, holdings, podGap, rayPods } from '../tree.ts';
import { deleting, patching } from './actions.ts';
import { activeBorrowers } from './activity.ts';
import type { Draft } from './draft.ts';
import { deletePods } from './teardown.ts';

function whySpared(draft: Draft, job: RayJob, request: CleanupRequest): string | undefined {
  const age = draft.now - finishedAt(job);
  const borrowers = activeBorrowers(draft.snapshot);
  if (jobIsAbandoned(job)) return 'it failed validation, and its Ray job may still be running';
  if (age < request.olderThan) return `it finished only ${span(age)} ago; see --older-than`;
  if (borrowers.length > 0) return `its cluster runs the work of ${some(borrowers)}`;
  return draft.snapshot.children.length > 0 ? whyClusterStays(job, draft.now) : undefined;
}

/**
 * Garbage collection would take a deleted cluster's Pods and Services in any order, so the cluster is
 * suspended first, and deleted only once it is empty.
 */
function emptyClusters(draft: Draft, why: string): boolean {
  const { snapshot } = draft;
  for (const { object, pods } of clustersOf(snapshot)) {
    const stopped = specSuspends(object) || isDeleting(object) || pods.length === 0;
    if (!stopped)
      draft.insist(
        patching('suspend', object, { spec: { suspend: true } }, { why: 'so that no Pod is replaced' }),
      );
    if (draft.passes(stopped)) deletePods(draft, pods, why);
  }
  const pods = [...rayPods(snapshot), ...snapshot.remains.pods];
  if (!draft.hasFailed) for (const pod of pods) draft.wait(refOf(pod), whyStillThere(pod, draft.now));
  return pods.length === 0;
}

export function removeFinishedJobsRemains(draft: Draft, job: RayJob, request: CleanupRequest): void {
  const { snapshot } = draft;
  const gap = podGap(snapshot) ?? gapIn(snapshot, 'Service', 'RayJob');
  if (!draft.sees('Pod', gap)) return;
  const clusters = clustersOf(snapshot);
  const todo = (service: Service) => treatment(service, request.services ?? 'auto', job);
  const own = snapshot.services.filter((service) => todo(service) !== 'keep');
  if (clusters.length + own.length + snapshot.remains.services.length === 0) return;
  const spared = whySpared(draft, job, request);
  if (spared) return void draft.end('skipped', spared);

  const why = `finished ${span(draft.now - finishedAt(job))} ago`;
  if (!draft.passes(emptyClusters(draft, why))) return;
  const claimsGap = gapIn(snapshot, 'PersistentVolumeClaim');
  if (claimsGap && !claimsGap.lasting) return void draft.sees('PersistentVolumeClaim', claimsGap);
  if (claimsGap)
    draft.say('warning', `claims that its cluster owns go with it, unnamed: ${claimsGap.message}`);

  for (const { object, claims } of clusters) {
    const losses = ['logs', ...claims.map(refOf)].join(', ');
    if (isDeleting(object))
      draft.wait(refOf(object), `held by finalizer ${object.metadata.finalizers?.join(', ')}`);
    else draft.insist(deleting(object, { why: `${why}; ${losses} go too` }));
  }
  // The operator would recreate a cluster's Services for as long as that exists.
  const deleted = draft.made('delete').map(({ action }) => action.write.uid);
  const bereft = allServices(snapshot).filter(
    (service) =>
      !snapshot.services.includes(service) && (draft.preview || deleted.includes(controllerOf(service)?.uid)),
  );
  for (const service of [...bereft, ...own]) {
    const details = { why, frees: holdings([], [service]) };
    if (isDeleting(service)) draft.wait(refOf(service), terminating(service).message);
    else if (own.includes(service) && todo(service) === 'release') {
      draft.insist(patching('release', service, releasePatch(service), details));
    } else draft.insist(deleting(service, details));
  }
}
