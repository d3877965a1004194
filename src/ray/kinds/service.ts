import type { RayService } from '../../model/objects.ts';
import type { SuspendRequest } from '../../model/request.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { atLeast } from '../../validate/versions.ts';
import { isKueues } from '../kueue.ts';
import { conditionOf, foreignController, isTrue, kubectl, refOf } from '../meta.ts';
import { notBorrowed } from '../plan/activity.ts';
import type { Draft } from '../plan/draft.ts';
import { wouldBeValid } from '../plan/guards.ts';
import { holdServices, podsGone, removeServices } from '../plan/teardown.ts';
import type { Adapter, Standing } from './adapter.ts';
import { childrenGone, childStanding } from './parent.ts';

type ServiceDraft = Draft<Snapshot<RayService>>;

const stillDown = (service: RayService): boolean =>
  isTrue(service, 'Suspending') || isTrue(service, 'Suspended');

function running(snapshot: Snapshot<RayService>): Standing {
  const { object } = snapshot;
  if (stillDown(object))
    return { phase: 'Starting', message: 'the operator has not left the last suspension yet' };
  const serving = isTrue(object, 'Ready') || object.status?.serviceStatus === 'Running';
  const controller = foreignController(object);
  if (controller) return { phase: serving ? 'Ready' : 'Starting', message: `as reported by ${controller}` };

  const child = childStanding(snapshot, object.status?.activeServiceStatus?.rayClusterName);
  if (child?.phase !== 'Ready') {
    const phase = serving || child?.phase === 'Degraded' ? 'Degraded' : 'Starting';
    return { phase, message: child?.message ?? 'it has no cluster' };
  }
  if (serving) return { phase: 'Ready', message: isTrue(object, 'UpgradeInProgress') ? 'upgrading' : '' };
  const ready = conditionOf(object, 'Ready');
  return {
    phase: ready?.reason === 'ZeroServeEndpoints' ? 'Degraded' : 'Starting',
    message: `its Pods are ready, but it does not serve${ready?.message ? `: ${ready.message}` : ' yet'}`,
  };
}

function maySuspend(draft: ServiceDraft, request: SuspendRequest): boolean {
  const { snapshot } = draft;
  const { object } = snapshot;
  const remove = kubectl(request, object.metadata.namespace, 'delete', refOf(object));
  if (request.ifIdle) return draft.end('skipped', 'not known to be idle: Serve traffic cannot be seen');
  if (isKueues(snapshot)) {
    return draft.end(
      'refused',
      `Kueue manages it, and its hold does not stop a RayService; to stop it, run ${remove}`,
    );
  }
  // An object that holds the field proves that the CRD has it.
  const version = object.spec.suspend === undefined ? draft.ask({ about: 'version' }) : null;
  if (version === undefined) return false;
  if (version && !atLeast(version, 1, 7)) {
    return draft.end(
      'refused',
      `a RayService has no spec.suspend before KubeRay 1.7; upgrade it, or run ${remove}`,
    );
  }
  if (request.services === 'keep' || request.services === 'release') {
    draft.say('warning', "the operator deletes a RayService's Services, whatever --services says");
  }
  return (
    notBorrowed(draft, request) && wouldBeValid(draft, { ...object, spec: { ...object.spec, suspend: true } })
  );
}

/** The operator waits for the clusters and Services that it deletes, but not for their Pods. */
function takeDown(draft: ServiceDraft): void {
  const { object } = draft.snapshot;
  const childless = childrenGone(draft);
  const reported = isTrue(object, 'Suspended');
  if (childless && !reported) draft.wait(refOf(object), 'the operator has not reported it suspended');
  if (podsGone(draft) && childless && reported) removeServices(draft);
  else if (!draft.preview) holdServices(draft);
}

export const service: Adapter<RayService> = {
  clusterSpec: (object) => object.spec.rayClusterConfig,
  running,
  maySuspend,
  takeDown,
  stillDown,
};
