/** Where each Service of a suspended object stands, and what is still to be done with it. */
import type { RayObject, Service } from '../../model/objects.ts';
import type { Attempts } from '../../model/plan.ts';
import type { ServiceReport, ServiceState } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { ServicePolicy, SuspensionRecord } from '../../model/stored.ts';
import { isDeleting, labelOf, whoSet } from '../meta.ts';
import { IDENTITY_LABELS } from '../names.ts';
import { fits, readRelease } from '../stored.ts';
import { allServices, gapIn } from '../tree.ts';
import { addressesOf, isExposed } from './exposure.ts';
import { recordOf, whyUnrestorable } from './manifest.ts';

export interface ServiceStanding extends ServiceReport {
  readonly service?: Service;
  /** Set on a `leftover` Service that is ours to remove. */
  readonly todo?: 'release' | 'delete';
}

export interface ServiceRules {
  readonly policy: ServicePolicy;
  /** The record as it is stored, or about to be. */
  readonly record: SuspensionRecord;
  readonly force?: boolean;
  readonly attempts?: Attempts;
}

/** These states keep an object in `Suspending`. */
export const isGoing = ({ state }: ServiceReport): boolean =>
  state === 'leftover' || state === 'terminating' || state === 'failed';

/** Only a RayCluster's Services come back when deleted, which is why `auto` releases the exposed ones. */
export function treatment(
  service: Service,
  policy: ServicePolicy,
  owner: RayObject,
): 'release' | 'delete' | 'keep' {
  if (policy === 'keep' || policy === 'delete') return policy;
  if (policy === 'release') return isExposed(service.spec) ? 'release' : 'keep';
  const wasExposed = isExposed(service.spec) || readRelease(service).value !== undefined;
  return owner.kind === 'RayCluster' && wasExposed ? 'release' : 'delete';
}

function describeExposure(type: string | undefined, addresses: readonly string[]): string {
  return [type, ...addresses].join(' ');
}

export function standing(service: Service, state: ServiceState, message = ''): ServiceStanding {
  return { name: service.metadata.name, type: service.spec.type ?? 'ClusterIP', state, message, service };
}

export function terminating(service: Service): ServiceStanding {
  return standing(service, 'terminating', `held by finalizer ${service.metadata.finalizers?.join(', ')}`);
}

/** A Service that is still as releasing left it. */
export function released(service: Service): ServiceStanding | undefined {
  const { value, problem } = readRelease(service);
  if (isExposed(service.spec)) return undefined;
  if (problem) return standing(service, 'released', problem);
  return value && standing(service, 'released', `was ${describeExposure(value.spec.type, value.addresses)}`);
}

function judge(service: Service, owner: RayObject, rules: ServiceRules): ServiceStanding {
  if (isDeleting(service)) return terminating(service);
  const todo = treatment(service, rules.policy, owner);
  const { name, uid } = service.metadata;
  const { problem } = readRelease(service);
  const isReleased = released(service);
  if (isReleased && (todo !== 'delete' || (problem && !rules.force))) return isReleased;

  const recreated = rules.record.services.some((recorded) => recorded.name === name && recorded.uid !== uid);
  if (recreated && todo !== 'release') return isReleased ?? standing(service, 'recreated', 'by the operator');
  if (todo === 'keep') return standing(service, 'kept', `by --services=${rules.policy}`);
  if (problem && !rules.force) return standing(service, 'failed', `${problem}; --force overwrites it`);
  // A named target's Services are read by label, so its resume would not find this one again.
  if (!IDENTITY_LABELS.some((key) => labelOf(service, key)))
    return standing(service, 'kept', "it lacks KubeRay's labels");
  const unrestorable = todo === 'delete' && whyUnrestorable(service);
  if (unrestorable) return standing(service, 'kept', unrestorable);

  const attempt = rules.attempts?.get(`${todo}:${uid}`);
  if (attempt?.outcome === 'refused') return standing(service, 'failed', attempt.message);
  if (attempt?.outcome === 'done' && todo === 'release') {
    return standing(
      service,
      'failed',
      `released, then exposed again by ${whoSet(service, 'f:spec', 'f:type')}`,
    );
  }
  const exposure = isExposed(service.spec) ? describeExposure(service.spec.type, addressesOf(service)) : '';
  return { ...standing(service, 'leftover', exposure), todo };
}

/** The standings, and the record extended by each Service that is to be deleted and fits. */
export function surveyServices(
  snapshot: Snapshot,
  rules: ServiceRules,
): { standings: ServiceStanding[]; record: SuspensionRecord } {
  let { record } = rules;
  const live = allServices(snapshot).map((service): ServiceStanding => {
    if (snapshot.remains.services.includes(service)) {
      return isDeleting(service)
        ? terminating(service)
        : standing(service, 'leftover', 'awaits garbage collection');
    }
    const judged = judge(service, snapshot.object, rules);
    if (judged.todo !== 'delete') return judged;
    const entry = recordOf(service);
    const index = record.services.findIndex(({ name }) => name === entry.name);
    const services = index < 0 ? [...record.services, entry] : record.services.with(index, entry);
    if (!fits({ ...record, services }, snapshot.object))
      return standing(service, 'kept', 'too large to record');
    record = { ...record, services };
    return judged;
  });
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
