/** Where a RayService is in its life, and the names of what it runs. */

import type { RayService } from '../../../model/objects.ts';
import type { PhaseStatus } from '../../../model/results.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { conditionOf, isTrue } from '../../state/conditions.ts';
import { foreignController } from '../../state/metadata.ts';
import { failedApplications, startingApplications } from '../../state/serve.ts';
import { LEAVING_SUSPENSION } from '../../state/suspension.ts';
import { childPhase } from '../parent.ts';

export const statusShowsSuspension = (service: RayService): boolean =>
  isTrue(service, 'Suspending') || isTrue(service, 'Suspended');

export const clusterName = (service: RayService) => service.status?.activeServiceStatus?.rayClusterName;

export function activePhase(snapshot: Snapshot<RayService>): PhaseStatus {
  const { object } = snapshot;
  if (statusShowsSuspension(object)) return LEAVING_SUSPENSION;
  const ready = conditionOf(object, 'Ready');
  if (ready?.reason === 'InitializingTimeout') return { phase: 'Failed', message: ready.message ?? '' };
  const serving = isTrue(object, 'Ready') || object.status?.serviceStatus === 'Running';
  const controller = foreignController(object);
  if (controller) return { phase: serving ? 'Ready' : 'Starting', message: `as reported by ${controller}` };

  const child = childPhase(snapshot, clusterName(object));
  if (child?.phase !== 'Ready') {
    const phase = serving || child?.phase === 'Degraded' ? 'Degraded' : 'Starting';
    return { phase, message: child?.message ?? 'it has no cluster' };
  }
  const { activeServiceStatus, pendingServiceStatus } = object.status ?? {};
  const serve = activeServiceStatus?.rayClusterName ? activeServiceStatus : pendingServiceStatus;
  const [failure] = failedApplications(serve);
  if (failure) return { phase: 'Degraded', message: failure };
  if (serving)
    return { phase: 'Ready', message: isTrue(object, 'UpgradeInProgress') ? 'upgrading' : child.message };
  return {
    phase: ready?.reason === 'ZeroServeEndpoints' ? 'Degraded' : 'Starting',
    message:
      startingApplications(serve)[0] ??
      `its Pods run, but it does not serve${ready?.message ? `: ${ready.message}` : ' yet'}`,
  };
}

export const serviceNames = ({ metadata: { name }, spec }: RayService): string[] => [
  `${name}-head-svc`,
  spec.serveService?.metadata?.name ?? `${name}-serve-svc`,
];
