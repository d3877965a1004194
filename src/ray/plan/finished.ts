/** `cleanup --finished`: what a finished RayJob left running. The RayJob itself stays. */
import type { RayJob, Service } from '../../model/objects.ts';
import type { CleanupRequest } from '../../model/request.ts';
import { some, span } from '../../words.ts';
import { headQuestion, runningHead, workOn } from '../head.ts';
import { finishedAt, jobIsAbandoned, whyClusterStays, whyRayJobMayRun } from '../jobs.ts';
import { controllerOf, isDeleting, refOf } from '../meta.ts';
import { isRunning, whyStillThere } from '../pods.ts';
import { allIngresses } from '../services/ingresses.ts';
import { treatmentOf, whyNeeded } from '../services/policy.ts';
import { readRelease } from '../services/release.ts';
import { heldByFinalizers, isReleasing, released } from '../services/states.ts';
import { specSuspends } from '../suspension.ts';
import { allServices, clustersOf, freeable, gapIn, podGap, rayPods } from '../tree.ts';
import { deleting, patching } from './actions.ts';
import { activeBorrowers, doubtfulBorrowers } from './activity.ts';
import type { Draft } from './draft.ts';
import {
  deletePods,
  ingressesRead,
  releasing,
  warnIfDisowned,
  warnOfServicesLostWithClusters,
} from './teardown.ts';

function whySpared(draft: Draft, job: RayJob, request: CleanupRequest): string | undefined {
  const age = draft.now - finishedAt(job);
  const borrowers = activeBorrowers(draft.snapshot);
  if (jobIsAbandoned(job)) return 'it failed validation, and its Ray job may still be running';
  const mayRun = rayPods(draft.snapshot).length > 0 && whyRayJobMayRun(job);
  if (mayRun) return mayRun;
  if (age < request.olderThan) return `it finished only ${span(age)} ago; see --older-than`;
  if (borrowers.length > 0) return `its cluster runs the work of ${some(borrowers)}`;
  return draft.snapshot.children.length > 0 ? whyClusterStays(job, draft.now) : undefined;
}

/** Someone may have submitted a job by hand to the cluster that the RayJob left. */
function headsAreIdle(draft: Draft): boolean {
  const unchecked = (why: string): boolean => {
    const jobs = doubtfulBorrowers(draft.snapshot);
    if (jobs.length > 0) return draft.end('skipped', `its cluster may still run the work of ${some(jobs)}`);
    draft.say('note', `not checked for running work: ${why}`);
    return true;
  };
  return clustersOf(draft.snapshot).every(({ object, pods }) => {
    if (specSuspends(object) || !pods.some(isRunning)) return true;
    const head = runningHead(pods);
    if (!head) return unchecked('it has no running head');
    const answer = draft.ask(headQuestion(head));
    if (answer?.answered === false) return unchecked(`the head gave no answer (${answer.why})`);
    const work = workOn(answer);
    return work ? draft.end('skipped', `its cluster's head reports ${work}`) : answer !== undefined;
  });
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
  const todo = (service: Service) => {
    const treatment = treatmentOf(service, snapshot, request.services ?? 'auto', readRelease(service).value);
    return treatment.todo === 'release' && released(service, snapshot) ? undefined : treatment.todo;
  };
  const own = snapshot.services.filter((service) => todo(service) ?? isReleasing(service));
  for (const service of snapshot.services.filter((each) => !own.includes(each))) {
    const why = !released(service, snapshot) && whyNeeded(service, allIngresses(snapshot));
    if (why) draft.say('warning', `${refOf(service)} is kept: ${why}`);
  }
  if (clusters.length + own.length + snapshot.remains.services.length === 0) return;
  const spared = whySpared(draft, job, request);
  if (spared) return void draft.end('skipped', spared);
  if (!headsAreIdle(draft) || !ingressesRead(draft)) return;
  warnOfServicesLostWithClusters(draft);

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
    const treatment = own.includes(service) ? todo(service) : 'delete';
    if (isDeleting(service) || !treatment) draft.wait(refOf(service), heldByFinalizers(service, snapshot));
    else if (treatment === 'release') draft.insist(releasing(snapshot, service, why));
    else draft.insist(deleting(service, { why, frees: freeable([], [service]) }));
    if (treatment === 'delete') warnIfDisowned(draft, service);
  }
  // Garbage collection may get to the cluster's Services first, and the cloud still takes its time.
  for (const service of snapshot.remains.services.filter((each) => !bereft.includes(each)))
    draft.wait(
      refOf(service),
      isDeleting(service) ? heldByFinalizers(service, snapshot) : 'awaits garbage collection',
    );
}
