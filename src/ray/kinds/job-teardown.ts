/** Taking a suspended RayJob down: by the operator, or in its place. */
import type { RayJob } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { stageOf } from '../jobs.ts';
import { holdsQuota, isHeld, liveWorkloads } from '../kueue.ts';
import { foreignController, isDeleting, pluginOwns, refOf } from '../meta.ts';
import { deleting, patching } from '../plan/actions.ts';
import type { Draft } from '../plan/draft.ts';
import { deletePods, holdServices, podsGone, quotaReleased, removeServices } from '../plan/teardown.ts';
import { rayPods } from '../tree.ts';
import { childrenGone } from './parent.ts';

type JobDraft = Draft<Snapshot<RayJob>>;

/** How long the operator may write to no target at all. Silence on one may only be its backlog. */
const PATIENCE = 5000;
/** How long a Service that does not answer may hold up the rest. */
const SERVICE_GRACE = 1000;

const STANDING_IN = 'the operator is silent';

function operatorIsSilent(draft: JobDraft): boolean {
  const waitingSince = draft.now - draft.age('committed');
  const silent =
    !draft.preview && draft.reached(Math.max(waitingSince, draft.memory.operatorSeenAt) + PATIENCE);
  return draft.ever('standing-in', silent);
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
  draft.say('note', `the operator has not acted for ${PATIENCE / 1000}s; doing its work`);
  deletePods(draft, rayPods(snapshot), STANDING_IN);
  // A submitter that has a Pod goes now, or it would replace that Pod.
  for (const { job, pods } of snapshot.jobs.filter((each) => each.pods.length > 0)) {
    if (!isDeleting(job)) draft.insist(deleting(job, { why: STANDING_IN }));
    deletePods(draft, pods, STANDING_IN);
  }
  if (!podsGone(draft)) return holdServices(draft);

  const going = removeServices(draft);
  if (going?.length !== 0 && !draft.lasted('services', SERVICE_GRACE))
    return draft.wait('services', 'being removed');
  const left = [...snapshot.children.map(({ object }) => object), ...snapshot.jobs.map(({ job }) => job)];
  const undeleted = left.filter((object) => !isDeleting(object));
  for (const object of undeleted) draft.insist(deleting(object, { why: STANDING_IN }));
  if (undeleted.length === 0) writeStatus(draft);
  quotaReleased(draft);
}

export function takeJobDown(draft: JobDraft): void {
  const { object, children, jobs } = draft.snapshot;
  const stage = stageOf(object);
  const controller = foreignController(object);
  const childless = children.length + jobs.length === 0;
  const stoodIn = stage === 'Suspending' && pluginOwns(object, 'f:status', 'f:jobDeploymentStatus');
  const operatorDone = childless && (stage === 'Suspended' || (stoodIn && !isHeld(draft.snapshot)));
  if (!operatorDone && !controller && operatorIsSilent(draft)) return standIn(draft);

  if (!operatorDone && childrenGone(draft)) {
    draft.wait(refOf(object), `${controller ?? 'the operator'} has not reported it suspended`);
  }
  if (!draft.passes(podsGone(draft) && operatorDone)) return holdServices(draft);
  removeServices(draft);
  quotaReleased(draft);
}
