/** Taking a suspended RayJob down: by the operator, or in its place. */
import type { RayJob } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { jobIsAbandoned, stageOf } from '../jobs.ts';
import { borrowsCluster, holdsQuota, isHeld, liveWorkloads } from '../kueue.ts';
import { foreignController, isDeleting, kubectl, pluginOwns, refOf } from '../meta.ts';
import { deleting, patching } from '../plan/actions.ts';
import type { Draft } from '../plan/draft.ts';
import { wouldBeValid } from '../plan/guards.ts';
import { deletePods, holdServices, podsGone, quotaReleased, removeServices } from '../plan/teardown.ts';
import { specSuspends } from '../suspension.ts';
import { gapIn, rayPods } from '../tree.ts';
import { childrenGone } from './parent.ts';

type JobDraft = Draft<Snapshot<RayJob>>;

/** How long the operator may write to no target at all. Silence on one may only be its backlog. */
const PATIENCE = 5000;
/** How long a Service that does not answer may hold up the rest. */
const SERVICE_GRACE = 1000;

const STANDING_IN = 'if the operator stays silent';

/** Whether the operator would honour `spec.suspend`. Where it would not, the plugin does not do so for it. */
export function isSuspendable(draft: JobDraft): boolean {
  const { snapshot, request } = draft;
  const job = snapshot.object;
  const remove = kubectl(request, job.metadata.namespace, 'delete', refOf(job));
  const refuse = (why: string) =>
    draft.end(
      request.verb === 'cleanup' || (request.verb === 'suspend' && request.ifIdle) ? 'skipped' : 'refused',
      why,
    );
  if (jobIsAbandoned(job))
    return refuse(`it failed validation, and the operator no longer acts on it; run ${remove}`);
  if (borrowsCluster(job))
    return refuse(`a job with a clusterSelector cannot be suspended; to stop it, run ${remove}`);
  if (stageOf(job) !== 'Waiting') return true;
  return refuse(`the operator does not suspend a Waiting job; set spec.jobId first, or run ${remove}`);
}

function standsIn(draft: JobDraft): boolean {
  const { snapshot } = draft;
  // A job that is already suspended, and still has its cluster, has been waiting for a while.
  if (draft.preview) return specSuspends(snapshot.object);
  const waitingSince = draft.now - draft.age('committed');
  const isSilent = draft.reached(Math.max(waitingSince, draft.memory.operatorSeenAt) + PATIENCE);
  const begins = isSilent && !draft.ever('standing-in', false);
  if (!draft.ever('standing-in', isSilent)) return false;
  // A Pod that is made meanwhile shows that the operator is there after all, and is not to be fought.
  const known = rayPods(snapshot).map((pod) => draft.ever(`pod:${pod.metadata.uid}`, begins));
  return !draft.ever('operator-is-back', known.includes(false));
}

/** Kueue frees quota only on `Suspended`. Otherwise that is the operator's to write, after its own cleanup. */
function writeStatus(draft: JobDraft): void {
  const { snapshot } = draft;
  const forKueue = isHeld(snapshot) && liveWorkloads(snapshot).some(holdsQuota);
  const stage = forKueue ? 'Suspended' : 'Suspending';
  if (stageOf(snapshot.object) === 'Suspended' || stageOf(snapshot.object) === stage) return;
  const cleared = { rayClusterName: null, dashboardURL: null, jobId: null, jobStatus: null };
  const status = { jobDeploymentStatus: stage, ...(forKueue && cleared) };
  const attempt = draft.act(
    patching('write-status', snapshot.object, { status }, { why: STANDING_IN, variant: stage }),
  );
  if (attempt)
    draft.say('warning', `the stored status is left to the operator: ${attempt.message ?? 'it was reset'}`);
}

function standIn(draft: JobDraft): void {
  const { snapshot } = draft;
  if (!draft.preview) draft.say('note', `the operator has not acted for ${PATIENCE / 1000}s; doing its work`);
  deletePods(draft, rayPods(snapshot), STANDING_IN);
  // A submitter that has a Pod goes now, or it would replace that Pod.
  for (const { job, pods } of snapshot.jobs.filter((each) => each.pods.length > 0)) {
    if (!isDeleting(job)) draft.insist(deleting(job, { why: STANDING_IN }));
    deletePods(draft, pods, STANDING_IN);
  }
  if (!draft.passes(podsGone(draft))) return holdServices(draft);

  const going = removeServices(draft);
  if (!draft.passes(going?.length === 0 || draft.lasted('services', SERVICE_GRACE))) {
    return draft.wait('services', 'being removed');
  }
  const left = [...snapshot.children.map(({ object }) => object), ...snapshot.jobs.map(({ job }) => job)];
  const undeleted = left.filter((object) => !isDeleting(object));
  for (const object of undeleted) draft.insist(deleting(object, { why: STANDING_IN }));
  if (draft.passes(undeleted.length === 0)) writeStatus(draft);
  quotaReleased(draft);
}

export function takeJobDown(draft: JobDraft): void {
  const { object, children, jobs } = draft.snapshot;
  const stage = stageOf(object);
  const controller = foreignController(object);
  const childless = children.length + jobs.length === 0;
  const stoodIn = stage === 'Suspending' && pluginOwns(object, 'f:status', 'f:jobDeploymentStatus');
  const operatorDone = childless && (stage === 'Suspended' || (stoodIn && !isHeld(draft.snapshot)));
  const jobGap = gapIn(draft.snapshot, 'Job');
  if (jobGap?.lasting)
    draft.say('warning', `its submitter, if it has one, is not waited for: ${jobGap.message}`);
  if (!operatorDone && specSuspends(object) && !(isSuspendable(draft) && wouldBeValid(draft, object))) return;
  if (!operatorDone && !controller && standsIn(draft)) return standIn(draft);

  if (!operatorDone && childrenGone(draft)) {
    draft.wait(refOf(object), `${controller ?? 'the operator'} has not reported it suspended`);
  }
  if (!draft.passes(podsGone(draft) && operatorDone)) return holdServices(draft);
  removeServices(draft);
  quotaReleased(draft);
}
