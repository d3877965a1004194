/** The steps that give back what a suspension took. */
import type { RayCluster, Service, ServiceSpec } from '../../model/objects.ts';
import type { Action, Attempt, Patch } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { RecordedService } from '../../model/stored.ts';
import { whyOverridden } from '../attempts.ts';
import { adapterFor } from '../kinds/index.ts';
import { isQueued } from '../kueue.ts';
import {
  annotationOf,
  isDeleting,
  kubectl,
  kubectlRay,
  labelOf,
  nameOf,
  pluginOwns,
  refOf,
} from '../meta.ts';
import { Annotation, Label } from '../names.ts';
import { controllerWrittenIds, isLoadBalancer } from '../services/clouds.ts';
import { isExposed, nodePortsOf, withoutTakenPort } from '../services/exposure.ts';
import { restorePatch, serviceFrom, wasReplacedWhileRunning } from '../services/manifest.ts';
import { readRelease, releaseFromTarget, releaseOf } from '../services/release.ts';
import { isReleasing } from '../services/states.ts';
import { readRecord } from '../stored.ts';
import { specSuspends } from '../suspension.ts';
import { family, gapIn, isKind } from '../tree.ts';
import { creatingService, patching } from './actions.ts';
import type { Draft } from './draft.ts';

/** How long a Service that the server says exists may take to show up as the target's own. */
const ARRIVAL = 1000;

/** `failed` is settled too, but the record must then stay. */
type Progress = 'restored' | 'under-way' | 'failed';

/** A RayCronJob's suspension takes nothing from its jobs, so it has nothing of theirs to give back. */
export const restorable = (snapshot: Snapshot): Service[] =>
  isKind(snapshot, 'RayCronJob') ? [] : family(snapshot).flatMap(({ services }) => services);

/** A Service that is a load balancer again has lost nothing to a record that cannot be read. */
const unreadableRelease = (service: Service): string | undefined =>
  isLoadBalancer(service) ? undefined : readRelease(service).problem;

/** Whether anything that a suspension wrote is still there. */
export function hasTraces(snapshot: Snapshot): boolean {
  return (
    readRecord(snapshot.object).value !== undefined ||
    annotationOf(snapshot.object, Annotation.wake) !== undefined ||
    restorable(snapshot).some((service) => readRelease(service).value ?? unreadableRelease(service))
  );
}

/**
 * Until it has, an operator that deletes a suspended cluster's Services would delete restored ones too.
 * Kueue suspends an evicted object even after its hold is lifted, so a queued one has not left either.
 */
export const operatorLeftSuspension = (snapshot: Snapshot): boolean =>
  !specSuspends(snapshot.object) &&
  !isQueued(snapshot) &&
  !adapterFor(snapshot.object).stillDown(snapshot.object);

/** Writes a spec with its old node ports, giving up each one that the server says is taken. */
function withFreePorts(
  draft: Draft,
  spec: ServiceSpec,
  write: (spec: ServiceSpec, variant: string) => Action,
): Attempt | undefined {
  const action = write(spec, nodePortsOf(spec).join());
  const attempt = draft.act(action);
  const fewer = attempt?.outcome === 'refused' && withoutTakenPort(spec, attempt.message ?? '');
  if (!fewer) return attempt;
  const taken = nodePortsOf(spec).find((port) => !nodePortsOf(fewer).includes(port));
  draft.say('warning', `service/${action.name}: node port ${taken} is taken, so it gets a new one`);
  return withFreePorts(draft, fewer, write);
}

function failed(draft: Draft, name: string, why = 'refused'): Progress {
  draft.fail(`service/${name} is not restored: ${why}`);
  return 'failed';
}

function waiting(draft: Draft, name: string, why: string): Progress {
  draft.wait(`service/${name}`, why);
  return 'under-way';
}

function recreate(draft: Draft, cluster: RayCluster, recorded: RecordedService): Progress {
  const { snapshot } = draft;
  // The operator stops at two head Services, and has made this one from a newer spec.
  const isHead = recorded.manifest.labels[Label.nodeType] === 'head';
  if (isHead && snapshot.services.some((service) => labelOf(service, Label.nodeType) === 'head'))
    return 'restored';

  // It is created at once, and once more if the operator deleted it again before it left the suspension.
  const hasLeft = operatorLeftSuspension(snapshot);
  const manifest = serviceFrom(recorded, cluster);
  const attempt = withFreePorts(draft, manifest.spec, (spec, ports) =>
    creatingService(
      cluster,
      recorded.name,
      { ...manifest, spec },
      `${hasLeft ? 'after' : 'during'}:${ports}`,
    ),
  );
  if (!attempt) return 'under-way';
  if (attempt.outcome === 'done')
    return hasLeft ? waiting(draft, recorded.name, 'created, but not there') : 'restored';
  if (attempt.status !== 409) return failed(draft, recorded.name, attempt.message);
  return draft.reached(attempt.at + ARRIVAL)
    ? failed(draft, recorded.name, 'another Service has its name')
    : waiting(draft, recorded.name, 'exists already');
}

function warnOfImmutableFields(
  draft: Draft,
  service: Service,
  { manifest: { spec } }: RecordedService,
): void {
  const [was, is] = [spec.healthCheckNodePort, service.spec.healthCheckNodePort];
  if (was && is && was !== is) {
    draft.say(
      'warning',
      `${refOf(service)}: its health check node port is now ${is}, and cannot be set back to ${was}`,
    );
  }
  if (spec.clusterIP === 'None' && service.spec.clusterIP !== 'None')
    draft.say(
      'warning',
      `${refOf(service)}: the operator recreated it with a cluster IP, so it is no longer headless`,
    );
}

function wayOutOfUnreadable(draft: Draft, service: Service, hasCopy: boolean): string {
  const { request, snapshot } = draft;
  if (hasCopy) {
    const force = kubectlRay(request, 'resume', nameOf(snapshot.object), '--force');
    return `to restore it from the copy in the suspension record, run ${force}`;
  }
  const remove = kubectl(request, service.metadata.namespace, 'delete', refOf(service));
  return `to have the operator make it anew from the spec, run ${remove}`;
}

/** The source ranges that the plugin's own restore was to bring back, if something took them out of it. */
function lostSourceRanges(service: Service, recorded: RecordedService | undefined): Patch | undefined {
  const { loadBalancerSourceRanges } = recorded?.manifest.spec ?? {};
  const isOpen = service.spec.type === 'LoadBalancer' && !service.spec.loadBalancerSourceRanges;
  return isOpen && loadBalancerSourceRanges && pluginOwns(service, 'f:spec', 'f:type')
    ? { spec: { loadBalancerSourceRanges } }
    : undefined;
}

/** Why the record cannot be applied to a Service that the operator recreated, and the ways out. */
function whyNotMended(draft: Draft, service: Service, recorded: RecordedService): string | undefined {
  const { request, snapshot, state } = draft;
  const { namespace, name } = service.metadata;
  const drop = kubectl(request, namespace, 'annotate', refOf(snapshot.object), `${Annotation.suspension}-`);
  const keep = `to keep it as it is, run ${drop}`;
  if (service.spec.clusterIP === 'None' && isExposed(recorded.manifest.spec)) {
    const remove = kubectl(request, namespace, 'delete', refOf(service));
    return `the operator recreated it headless, which a ${recorded.manifest.spec.type} cannot be; set that type in the spec, run ${remove} and resume again; or, ${keep}`;
  }
  const isExpected = request.force || state.terminatingSeen?.includes(name);
  if (isExpected || !wasReplacedWhileRunning(service, recorded, snapshot.pods)) return undefined;
  const force = kubectlRay(request, 'resume', nameOf(snapshot.object), '--force');
  return `it was replaced after the cluster had started again, and differs from the record; to apply the record, run ${force}; ${keep}`;
}

function restore(draft: Draft, service: Service, recorded: RecordedService | undefined): Progress {
  const { object } = draft.snapshot;
  const { name, uid, finalizers } = service.metadata;
  if (isDeleting(service)) {
    draft.state.terminatingSeen = [...new Set([name, ...(draft.state.terminatingSeen ?? [])])];
    const why = `cannot be restored while it terminates, held by finalizer ${finalizers?.join(', ')}`;
    return recorded ? waiting(draft, name, why) : 'restored';
  }
  if (draft.memory.attempts.get(`delete:${uid}`)?.outcome === 'done')
    return waiting(draft, name, 'deleted, but still there');
  const created = draft.made('create').find(({ createdUid }) => createdUid === uid);
  const isWritten = draft.made('restore').find(({ action }) => action.write.uid === uid);
  const overridden = whyOverridden(created) ?? whyOverridden(isWritten);
  if (overridden) return failed(draft, name, overridden);
  if (created && !readRelease(service).value) return 'restored';
  // The ID of its load balancer must go with that balancer: neither before it, nor stay after it.
  if (isReleasing(service) && controllerWrittenIds(service).length > 0)
    return waiting(draft, name, 'the cloud has not finished deleting its last load balancer');

  const record = readRecord(object).value;
  const { problem } = readRelease(service);
  const release = problem ? releaseFromTarget(service, record) : releaseOf(service, record);
  if (unreadableRelease(service) && !(release && draft.request.force))
    return failed(draft, name, `${problem}; ${wayOutOfUnreadable(draft, service, release !== undefined)}`);
  if (problem && !release) draft.say('warning', `${refOf(service)} is left as it is: ${problem}`);
  if (release?.addresses.length)
    draft.state.formerAddresses = { ...draft.state.formerAddresses, [name]: release.addresses };

  const original = recorded && object.kind === 'RayCluster' ? { recorded, cluster: object } : undefined;
  const patch = restorePatch(service, release, original) ?? lostSourceRanges(service, recorded);
  if (recorded && recorded.uid !== uid) {
    const obstacle = patch && !isWritten && whyNotMended(draft, service, recorded);
    if (obstacle) return failed(draft, name, obstacle);
    warnOfImmutableFields(draft, service, recorded);
  }
  // Once written, a recreated Service may still differ from its record, as by a new node port.
  if (!patch || (isWritten && !release)) return 'restored';
  const attempt =
    isWritten ??
    withFreePorts(draft, patch.spec ?? {}, (spec, variant) =>
      patching('restore', service, { ...patch, spec }, { variant }),
    );
  return attempt ? failed(draft, name, attempt.message ?? 'it was released again') : 'under-way';
}

/** Whether a released Service has no usable record of its own, so that only the target's can restore it. */
export const needsTargetsRecord = (snapshot: Snapshot): boolean =>
  restorable(snapshot).some(
    (service) => !readRelease(service).value && releaseFromTarget(service, readRecord(snapshot.object).value),
  );

/** Only a RayCluster's are recreated: the other kinds' select a new cluster. */
function recordedServices(draft: Draft): Map<string, RecordedService> {
  const { object } = draft.snapshot;
  if (object.kind !== 'RayCluster') return new Map();
  const taken = [...draft.made('delete'), ...draft.made('release')].flatMap(
    ({ action }) => action.recorded ?? [],
  );
  const recorded = [...taken, ...(readRecord(object).value?.services ?? [])];
  return new Map(recorded.map((each) => [each.name, each]));
}

/** The Services that this run has restored or created, and that are there. */
export function restoredServices(draft: Draft): Service[] {
  const written = [...draft.made('restore'), ...draft.made('create')].map(
    ({ action, createdUid }) => createdUid ?? action.write.uid,
  );
  return restorable(draft.snapshot).filter(
    (service) => written.includes(service.metadata.uid) && !isDeleting(service),
  );
}

/** Restores each Service on its own. */
export function restoreServices(draft: Draft): Progress {
  const { snapshot } = draft;
  const { object } = snapshot;
  const gap = gapIn(snapshot, 'Service');
  if (!draft.sees('Service', gap)) return gap?.lasting ? 'failed' : 'under-way';

  const recorded = recordedServices(draft);
  const live = restorable(snapshot);
  const missing = [...recorded.values()].filter(
    ({ name }) => !live.some(({ metadata }) => metadata.name === name),
  );
  const progress = [
    ...live.map((service) => restore(draft, service, recorded.get(service.metadata.name))),
    ...(object.kind === 'RayCluster' ? missing.map((each) => recreate(draft, object, each)) : []),
  ];
  for (const { metadata } of restoredServices(draft)) {
    const mayGoAgain =
      !operatorLeftSuspension(snapshot) &&
      (recorded.get(metadata.name)?.uid ?? metadata.uid) !== metadata.uid;
    if (!mayGoAgain && progress[live.findIndex((each) => each.metadata === metadata)] === 'restored')
      draft.say('done', `${metadata.name} restored`);
  }
  return (['under-way', 'failed'] as const).find((state) => progress.includes(state)) ?? 'restored';
}

/** The annotations to take off once nothing is left to restore; undefined if there are none. */
export function forgetting(draft: Draft): Patch['metadata'] {
  const { object } = draft.snapshot;
  const { value, problem } = readRecord(object);
  const keys = [
    ...(value || (problem && draft.request.force) ? [Annotation.suspension] : []),
    ...(annotationOf(object, Annotation.wake) === undefined ? [] : [Annotation.wake]),
  ];
  return keys.length > 0 ? { annotations: Object.fromEntries(keys.map((key) => [key, null])) } : undefined;
}
