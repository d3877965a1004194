/** The steps that give back what a suspension took. */
import type { RayCluster, Service, ServiceSpec } from '../../model/objects.ts';
import type { Action, Attempt, Patch } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { RecordedService } from '../../model/stored.ts';
import { annotationOf, isDeleting, labelOf, refOf } from '../meta.ts';
import { Annotation, Label } from '../names.ts';
import { nodePortsOf, unreleasePatch, withoutTakenPort } from '../services/exposure.ts';
import { mendPatch, serviceFrom } from '../services/manifest.ts';
import { readRecord, readRelease } from '../stored.ts';
import { family, gapIn, isKind } from '../tree.ts';
import { creatingService, patching } from './actions.ts';
import type { Draft } from './draft.ts';

/** How long a Service that the server says exists may take to show up as the target's own. */
const ARRIVAL = 1000;

/** `failed` is settled too, but the record must then stay. */
type Progress = 'restored' | 'under-way' | 'failed';

/** A RayCronJob's suspension takes nothing from its jobs, so it has nothing of theirs to give back. */
const restorable = (snapshot: Snapshot): Service[] =>
  isKind(snapshot, 'RayCronJob') ? [] : family(snapshot).flatMap(({ services }) => services);

/** Whether anything that a suspension wrote is still there. */
export function hasTraces(snapshot: Snapshot): boolean {
  return (
    readRecord(snapshot.object).value !== undefined ||
    annotationOf(snapshot.object, Annotation.wake) !== undefined ||
    restorable(snapshot).some((service) => readRelease(service).value)
  );
}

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

function patchService(draft: Draft, service: Service, patch: Patch, step: string): Attempt | undefined {
  return withFreePorts(draft, patch.spec ?? {}, (spec, variant) =>
    patching('restore', service, { ...patch, spec }, { variant: `${step}:${variant}` }),
  );
}

function failed(draft: Draft, name: string, why = 'refused'): Progress {
  draft.fail(`service/${name} is not restored: ${why}`);
  return 'failed';
}

function unrelease(draft: Draft, service: Service): Progress {
  const { value, problem } = readRelease(service);
  if (problem) draft.say('warning', `${refOf(service)} is left as it is: ${problem}`);
  if (!value || isDeleting(service)) return 'restored';
  const attempt = patchService(draft, service, unreleasePatch(service), 'exposure');
  return attempt
    ? failed(draft, service.metadata.name, attempt.message ?? 'it was released again')
    : 'under-way';
}

function recreate(draft: Draft<Snapshot<RayCluster>>, recorded: RecordedService): Progress {
  const { object, services } = draft.snapshot;
  // The operator stops at two head Services, and has made this one from a newer spec.
  const isHead = recorded.manifest.labels[Label.nodeType] === 'head';
  if (isHead && services.some((service) => labelOf(service, Label.nodeType) === 'head')) return 'restored';

  const manifest = serviceFrom(recorded, object);
  const attempt = withFreePorts(draft, manifest.spec, (spec, variant) =>
    creatingService(object, recorded.name, { ...manifest, spec }, variant),
  );
  if (!attempt) return 'under-way';
  if (attempt.outcome === 'done') return 'restored';
  if (attempt.status !== 409) return failed(draft, recorded.name, attempt.message);
  if (draft.reached(attempt.at + ARRIVAL))
    return failed(draft, recorded.name, 'another Service has its name');
  draft.wait(`service/${recorded.name}`, 'exists already');
  return 'under-way';
}

function bringBack(draft: Draft<Snapshot<RayCluster>>, recorded: RecordedService): Progress {
  const { object, services } = draft.snapshot;
  const service = services.find(({ metadata }) => metadata.name === recorded.name);
  if (!service) return recreate(draft, recorded);
  if (
    draft.memory.attempts.get(`delete:${service.metadata.uid}`)?.outcome === 'done' &&
    !isDeleting(service)
  ) {
    draft.wait(refOf(service), 'deleted, but still there');
    return 'under-way';
  }
  if (isDeleting(service)) {
    const finalizers = service.metadata.finalizers?.join(', ');
    draft.wait(refOf(service), `cannot be restored while it terminates, held by finalizer ${finalizers}`);
    return 'under-way';
  }
  const created = draft.made('create').some(({ action }) => action.name === recorded.name);
  if (created || service.metadata.uid === recorded.uid || readRelease(service).value) return 'restored';
  const [was, is] = [recorded.manifest.spec.healthCheckNodePort, service.spec.healthCheckNodePort];
  if (was && is && was !== is) {
    draft.say(
      'warning',
      `${refOf(service)}: its health check node port is now ${is}, and cannot be set back to ${was}`,
    );
  }
  const patch = mendPatch(service, recorded, object);
  if (!patch) return 'restored';
  // Once written it may still differ, as by a new node port.
  const attempt = patchService(draft, service, patch, 'manifest');
  if (!attempt) return 'under-way';
  return attempt.outcome === 'done' ? 'restored' : failed(draft, recorded.name, attempt.message);
}

const isClusterDraft = (draft: Draft): draft is Draft<Snapshot<RayCluster>> =>
  isKind(draft.snapshot, 'RayCluster');

/** Restores each Service on its own. Only a RayCluster's are recreated: the others' select a new cluster. */
export function restoreServices(draft: Draft): Progress {
  const { snapshot } = draft;
  const gap = gapIn(snapshot, 'Service');
  if (!draft.sees('Service', gap)) return gap?.lasting ? 'failed' : 'under-way';

  const progress = restorable(snapshot).map((service) => unrelease(draft, service));
  if (isClusterDraft(draft)) {
    const deleted = draft.made('delete').flatMap(({ action }) => action.recorded ?? []);
    const recorded = [...deleted, ...(readRecord(snapshot.object).value?.services ?? [])];
    const byName = new Map(recorded.map((each) => [each.name, each]));
    progress.push(...[...byName.values()].map((each) => bringBack(draft, each)));
  }
  for (const { action } of [...draft.made('restore'), ...draft.made('create')]) {
    if (action.kind === 'Service') draft.say('done', `${action.name} restored`);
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
