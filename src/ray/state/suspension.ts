/** Whether an object is suspended, and by whom. */
import type { KubeObject, ManagedFields, RayObject } from '../../model/objects.ts';
import type { Suspension } from '../../model/report.ts';
import type { PhaseStatus } from '../../model/results.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { readRecord } from './annotations.ts';
import { holdsQuota, isActive, isDeactivated, isKueueManaged, isQueued, liveWorkloads } from './kueue.ts';
import { managersOf, whoSet } from './managed-fields.ts';

export const isIdleSuspended = (object: RayObject): boolean =>
  'idleSuspend' in object.spec && object.spec.idleSuspend === true;

/** Whether the operator is told to keep the object down, for whatever reason. */
export const specSuspends = (object: RayObject): boolean =>
  object.spec.suspend === true || isIdleSuspended(object);

/** Whether what `suspend` writes is in place. Under Kueue, Kueue also sets `spec.suspend` on what is only queued. */
export const isSuspendCommitted = (snapshot: Snapshot): boolean =>
  isKueueManaged(snapshot)
    ? isDeactivated(snapshot)
    : snapshot.object.spec.suspend === true && !isQueued(snapshot);

export const isSuspended = (snapshot: Snapshot): boolean =>
  isSuspendCommitted(snapshot) || isIdleSuspended(snapshot.object);

export const isTerminal = ({ object, traits }: Snapshot): boolean => traits.isTerminal?.(object) ?? false;

export const hasFinished = ({ object, traits }: Snapshot): boolean => traits.hasFinished?.(object) ?? false;

export const wantsNoPods = (snapshot: Snapshot): boolean =>
  isSuspended(snapshot) && !isTerminal(snapshot) && !snapshot.traits.isSchedule;

/** For an object whose Pods run in another cluster: only its Workload and its mirrored status tell of them. */
export const isSuspendedRemotely = (snapshot: Snapshot): boolean =>
  (isDeactivated(snapshot) && !liveWorkloads(snapshot).some(holdsQuota)) ||
  snapshot.traits.statusIsSuspended(snapshot.object);

/** The field that suspends the object, or would. */
function suspendField(snapshot: Snapshot): [KubeObject, string, string] {
  const { object } = snapshot;
  if (!isSuspendCommitted(snapshot) && isIdleSuspended(object)) return [object, 'f:spec', 'f:idleSuspend'];
  const workloads = liveWorkloads(snapshot);
  const workload = workloads.find(isActive) ?? workloads[0];
  return workload ? [workload, 'f:spec', 'f:active'] : [object, 'f:spec', 'f:suspend'];
}

export const suspendFieldManagers = (snapshot: Snapshot): ManagedFields[] =>
  managersOf(...suspendField(snapshot));

export const whoSetSuspendField = (snapshot: Snapshot): string => whoSet(...suspendField(snapshot));

/** Who suspended the object: from the record, unless someone has resumed and suspended it since. */
export function suspensionOf(snapshot: Snapshot): (Suspension & { readonly manager: string }) | null {
  if (!isSuspended(snapshot)) return null;
  const record = readRecord(snapshot.object).value;
  const managers = suspendFieldManagers(snapshot);
  if (record && (managers.length === 0 || managers.some(({ manager }) => manager === record.manager))) {
    return { by: record.by, at: record.at || null, reason: record.reason, manager: record.manager };
  }
  const { manager = 'unknown', time = null } = managers[0] ?? {};
  return { by: manager, at: time, reason: '', manager };
}

/** The phase of a resumed object whose stored status still shows the suspension. */
export const LEAVING_SUSPENSION: PhaseStatus = {
  phase: 'Starting',
  message: 'the operator has not left the last suspension yet',
};
