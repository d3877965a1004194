import type { RayService } from '../../model/objects.ts';
import type { StepResult } from '../../model/plan.ts';
import type { SuspendRequest } from '../../model/request.ts';
import type { PhaseStatus, RawFinding } from '../../model/results.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { atLeast } from '../../validate/versions.ts';
import { finding, staleIfNoHead } from '../messages/finding.ts';
import { kubectl } from '../messages/suggestions.ts';
import { conditionOf, isTrue } from '../state/conditions.ts';
import { isKueueManaged } from '../state/kueue.ts';
import { foreignController, refOf } from '../state/metadata.ts';
import { failedApplications } from '../state/serve.ts';
import { LEAVING_SUSPENSION } from '../state/suspension.ts';
import { neverIdle, noSelectingJobs } from '../steps/activity.ts';
import { validWith } from '../steps/guards.ts';
import type { PlanBuilder } from '../steps/plan-builder.ts';
import { awaitPodsGone } from '../steps/pods.ts';
import { deferServices, removeServices } from '../steps/services.ts';
import { checkGuards, doneIf, refuse } from '../steps/step.ts';
import type { KindAdapter } from './adapter.ts';
import { awaitChildrenGone, childPhase, PARENT_DEPENDENTS } from './parent.ts';

type ServicePlan = PlanBuilder<Snapshot<RayService>>;

const statusShowsSuspension = (service: RayService): boolean =>
  isTrue(service, 'Suspending') || isTrue(service, 'Suspended');

const clusterName = (service: RayService) => service.status?.activeServiceStatus?.rayClusterName;

function activePhase(snapshot: Snapshot<RayService>): PhaseStatus {
  const { object } = snapshot;
  if (statusShowsSuspension(object)) return LEAVING_SUSPENSION;
  const serving = isTrue(object, 'Ready') || object.status?.serviceStatus === 'Running';
  const controller = foreignController(object);
  if (controller) return { phase: serving ? 'Ready' : 'Starting', message: `as reported by ${controller}` };

  const child = childPhase(snapshot, clusterName(object));
  if (child?.phase !== 'Ready') {
    const phase = serving || child?.phase === 'Degraded' ? 'Degraded' : 'Starting';
    return { phase, message: child?.message ?? 'it has no cluster' };
  }
  const { activeServiceStatus, pendingServiceStatus } = object.status ?? {};
  const [failure] = failedApplications(
    activeServiceStatus?.rayClusterName ? activeServiceStatus : pendingServiceStatus,
  );
  if (failure) return { phase: 'Degraded', message: failure };
  if (serving) return { phase: 'Ready', message: isTrue(object, 'UpgradeInProgress') ? 'upgrading' : '' };
  const ready = conditionOf(object, 'Ready');
  return {
    phase: ready?.reason === 'ZeroServeEndpoints' ? 'Degraded' : 'Starting',
    message: `its Pods are ready, but it does not serve${ready?.message ? `: ${ready.message}` : ' yet'}`,
  };
}

function serveFindings({ object }: Snapshot<RayService>): RawFinding[] {
  if (object.spec.suspend || statusShowsSuspension(object)) return [];
  const { activeServiceStatus: active, pendingServiceStatus: pending } = object.status ?? {};
  const upgrade = active?.rayClusterName ? ', so its upgrade waits' : '';
  const fix = ["Serve's whole message is in the status: ", kubectl('describe', object)];
  return [
    ...failedApplications(active),
    ...failedApplications(pending).map((failure) => failure + upgrade),
  ].map((message) => finding('serve-failed', 'error', message, fix));
}

function maySuspend(plan: ServicePlan, request: SuspendRequest): StepResult {
  const { object } = plan.snapshot;
  const remove = kubectl('delete', object);
  if (request.idle) return neverIdle(request, 'not known to be idle: Serve traffic cannot be seen');
  if (isKueueManaged(plan.snapshot))
    return refuse('Kueue manages it, and its hold does not stop a RayService; to stop it, run ', remove);
  // An object that holds the field proves that the CRD has it.
  const version = object.spec.suspend === undefined ? plan.ask({ about: 'version' }) : null;
  if (version === undefined) return 'waiting';
  if (version && !atLeast(version, 1, 7))
    return refuse('a RayService has no spec.suspend before KubeRay 1.7; upgrade it, or run ', remove);
  if (request.services === 'keep' || request.services === 'release')
    plan.note('warning', "the operator deletes a RayService's Services, whatever --services says");
  return checkGuards(plan, request, [noSelectingJobs, validWith({ suspend: true })]);
}

/** The operator waits for the clusters and Services that it deletes, but not for their Pods. */
function takeDown(plan: ServicePlan): StepResult {
  const { object } = plan.snapshot;
  let operator = awaitChildrenGone(plan);
  if (operator === 'done' && !isTrue(object, 'Suspended'))
    operator = plan.waitFor(refOf(object), 'the operator has not reported it suspended');
  if (awaitPodsGone(plan) === 'done' && operator === 'done')
    return doneIf(removeServices(plan)?.length === 0);
  return plan.input.preview ? 'waiting' : deferServices(plan);
}

export const rayService: KindAdapter<RayService> = {
  childKind: 'RayCluster',
  runsInChildClusters: true,
  losesServices: true,
  ignoresDeactivation: true,
  canBeQueued: () => true,
  statusIsSuspended: (object) => isTrue(object, 'Suspended'),
  statusShowsSuspension,

  dependents: PARENT_DEPENDENTS,
  clusterName,
  serviceNames: ({ metadata: { name }, spec }) => [
    `${name}-head-svc`,
    spec.serveService?.metadata?.name ?? `${name}-serve-svc`,
  ],

  clusterSpec: (object) => object.spec.rayClusterConfig,
  activePhase,
  statusFindings: (snapshot) => [
    ...serveFindings(snapshot),
    ...(isTrue(snapshot.object, 'Ready') ? staleIfNoHead(snapshot, 'Ready') : []),
  ],

  maySuspend,
  takeDown,
};
