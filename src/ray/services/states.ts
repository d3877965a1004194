/** Where each Service of a suspended object stands, and what is still to be done with it. */
import type { Service } from '../../model/objects.ts';
import type { Attempts } from '../../model/plan.ts';
import type { ServiceReport, ServiceState } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { SuspensionRecord } from '../../model/stored.ts';
import { whyOverridden } from '../attempts.ts';
import { lastWarningAbout } from '../events.ts';
import { isDeleting, labelOf, whoSet } from '../meta.ts';
import { IDENTITY_LABELS } from '../names.ts';
import { fits } from '../stored.ts';
import { allServices, gapIn } from '../tree.ts';
import { cloudFinalizers, isLoadBalancer } from './clouds.ts';
import { addressesOf, isExposed } from './exposure.ts';
import { recordOf, whyUnrestorable } from './manifest.ts';
import { treatmentOf } from './policy.ts';
import { isStillReleased, readRelease, releaseFromTarget, releaseOf } from './release.ts';

export interface ServiceStanding extends ServiceReport {
  readonly service?: Service;
  /** Set on a `leftover` Service that is ours to remove. */
  readonly todo?: 'release' | 'delete';
}

export interface ServiceRules {
  /** The record as it is stored, or about to be. */
  readonly record: SuspensionRecord;
  readonly force?: boolean;
  readonly attempts?: Attempts;
}

/** These states keep an object in `Suspending`. */
export const isGoing = ({ state }: ServiceReport): boolean =>
  state === 'leftover' || state === 'terminating' || state === 'releasing' || state === 'failed';

function describeExposure(type: string | undefined, addresses: readonly string[]): string {
  return [type, ...addresses].join(' ');
}

export function standing(service: Service, state: ServiceState, message = ''): ServiceStanding {
  return { name: service.metadata.name, type: service.spec.type ?? 'ClusterIP', state, message, service };
}

/** Names the finalizers, and adds what their controller last complained of. */
export function heldByFinalizers(service: Service, snapshot?: Snapshot): string {
  const finalizers = isDeleting(service) ? service.metadata.finalizers : cloudFinalizers(service);
  const warning = snapshot && lastWarningAbout(snapshot, service);
  return `held by finalizer ${finalizers?.join(', ')}${warning ? `; last warning: ${warning}` : ''}`;
}

export const terminating = (service: Service, snapshot?: Snapshot): ServiceStanding =>
  standing(service, 'terminating', heldByFinalizers(service, snapshot));

/** It no longer asks for a load balancer, and the cloud has not finished deleting the one that it had. */
export const isReleasing = (service: Service): boolean =>
  !isLoadBalancer(service) && cloudFinalizers(service).length > 0;

/** A Service that is still as releasing left it. */
export function released(
  service: Service,
  snapshot: Snapshot,
  record?: SuspensionRecord,
): ServiceStanding | undefined {
  const { problem } = readRelease(service);
  const release = releaseOf(service, record);
  const isReleased = release ? isStillReleased(service, release) : problem && !isLoadBalancer(service);
  if (!isReleased) return undefined;
  if (isReleasing(service)) return standing(service, 'releasing', heldByFinalizers(service, snapshot));
  const before = release && `was ${describeExposure(release.spec.type, release.addresses)}`;
  return standing(service, 'released', before ?? problem);
}

/** A named target's Services are read by label, so its resume would not find one without these again. */
const hasIdentity = (service: Service): boolean => IDENTITY_LABELS.some((key) => labelOf(service, key));

const isRecreated = ({ metadata }: Service, record: SuspensionRecord): boolean =>
  record.services.some(({ name, uid }) => name === metadata.name && uid !== metadata.uid);

function judge(service: Service, snapshot: Snapshot, rules: ServiceRules): ServiceStanding {
  if (isDeleting(service)) return terminating(service, snapshot);
  const { record, force, attempts } = rules;
  const { uid } = service.metadata;
  const { value, problem } = readRelease(service);
  const releaseAttempt = attempts?.get(`release:${uid}`);
  if (releaseAttempt?.outcome === 'done' && !value && whyOverridden(releaseAttempt))
    return standing(service, 'failed', `its release was not recorded: ${whyOverridden(releaseAttempt)}`);

  const { todo, why } = treatmentOf(service, snapshot, record.policy, releaseOf(service, record));
  const asReleased = released(service, snapshot, record);
  if (asReleased && (todo !== 'delete' || (problem && !force))) return asReleased;
  if (isRecreated(service, record) && todo !== 'release')
    return asReleased ?? standing(service, 'recreated', 'by the operator');
  if (!todo) return standing(service, 'kept', why);
  if (problem && !force) return standing(service, 'failed', `${problem}; --force overwrites it`);
  if (!hasIdentity(service)) return standing(service, 'kept', "it lacks KubeRay's labels");
  const unrestorable = todo === 'delete' && whyUnrestorable(service);
  if (unrestorable) return standing(service, 'kept', unrestorable);

  const attempt = attempts?.get(`${todo}:${uid}`);
  if (attempt?.outcome === 'refused') return standing(service, 'failed', attempt.message);
  if (attempt && todo === 'release') {
    const undone = `released, then exposed again by ${whoSet(service, 'f:spec', 'f:type')}`;
    return standing(service, 'failed', whyOverridden(attempt) ?? undone);
  }
  const isReachable = isExposed(service.spec) || isLoadBalancer(service);
  const exposure = isReachable ? describeExposure(service.spec.type, addressesOf(service)) : '';
  return { ...standing(service, 'leftover', exposure), todo };
}

/** The record with the Service as it is now; undefined if that would not fit. */
function withService(
  record: SuspensionRecord,
  service: Service,
  { object }: Snapshot,
): SuspensionRecord | undefined {
  // The entry of the Service that this one replaced is what a resume must bring back.
  if (isRecreated(service, record)) return record;
  const entry = recordOf(service, readRelease(service).value ?? releaseFromTarget(service, record));
  const index = record.services.findIndex(({ name }) => name === entry.name);
  const services = index < 0 ? [...record.services, entry] : record.services.with(index, entry);
  return fits({ ...record, services }, object) ? { ...record, services } : undefined;
}

/** Whether to record a Service that the plugin leaves alone, since some operators delete a RayCluster's. */
const mayBeDeletedByOperator = ({ service, state }: ServiceStanding, { object }: Snapshot): boolean =>
  object.kind === 'RayCluster' &&
  service !== undefined &&
  state !== 'terminating' &&
  hasIdentity(service) &&
  !whyUnrestorable(service) &&
  !readRelease(service).problem;

/** The standings, and the record extended by the Services that may go, as far as they fit. */
export function surveyServices(
  snapshot: Snapshot,
  rules: ServiceRules,
): { standings: ServiceStanding[]; record: SuspensionRecord } {
  let { record } = rules;
  const live = allServices(snapshot).map((service): ServiceStanding => {
    if (snapshot.remains.services.includes(service)) {
      return isDeleting(service)
        ? terminating(service, snapshot)
        : standing(service, 'leftover', 'awaits garbage collection');
    }
    const judged = judge(service, snapshot, rules);
    if (judged.todo !== 'delete') return judged;
    const extended = withService(record, service, snapshot);
    record = extended ?? record;
    return extended ? judged : standing(service, 'kept', 'too large to record');
  });
  // These come second, so that they never take the room of one that is to be deleted.
  for (const each of live) {
    if (each.service && (each.todo === 'release' || (!each.todo && mayBeDeletedByOperator(each, snapshot))))
      record = withService(record, each.service, snapshot) ?? record;
  }

  const gone = gapIn(snapshot, 'Service')
    ? []
    : record.services.filter(({ name }) => !live.some((each) => each.name === name));
  const deleted = gone.map(({ name, manifest }): ServiceStanding => ({
    name,
    type: manifest.spec.type ?? 'ClusterIP',
    state: 'deleted',
    message: '',
  }));
  return { standings: [...live, ...deleted].toSorted((a, b) => (a.name < b.name ? -1 : 1)), record };
}
