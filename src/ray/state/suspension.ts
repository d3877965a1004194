/**
 * Whether an object is suspended, and by whom. From the request to its result:
 *
 * - `isSuspensionRequested`: someone has asked for it, by `suspend` or by `idleSuspend`. Pods may still run.
 * - `isSuspendCommitted`: what `suspend` writes is in place: `spec.suspend`, or under Kueue inactive Workloads.
 * - `specSuspends`: the operator is told to stop it. That is also true of what Kueue has only queued.
 * - `traits.statusShowsSuspension`: the operator says that it is suspending it, or has.
 * - `traits.statusIsSuspended`: the operator says that it has finished.
 */
import type { KubeObject, ManagedFields, RayObject } from '../../model/objects.ts';
import type { Suspension } from '../../model/report.ts';
import type { PhaseStatus } from '../../model/results.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { readRecord } from './annotations.ts';
import {
  holdsQuota,
  ignoresDeactivation,
  isActive,
  isDeactivated,
  isKueueManaged,
  isQueued,
  liveWorkloads,
} from './kueue.ts';
import { lastWrittenAt, managersOf, whoSet } from './managed-fields.ts';
import { foreignController } from './metadata.ts';

export const isIdleSuspended = (object: RayObject): boolean =>
  'idleSuspend' in object.spec && object.spec.idleSuspend === true;

export const specSuspends = (object: RayObject): boolean =>
  object.spec.suspend === true || isIdleSuspended(object);

export const isSuspendCommitted = (snapshot: Snapshot): boolean =>
  isKueueManaged(snapshot)
    ? isDeactivated(snapshot)
    : snapshot.object.spec.suspend === true && !isQueued(snapshot);

export const isSuspensionRequested = (snapshot: Snapshot): boolean =>
  isSuspendCommitted(snapshot) || isIdleSuspended(snapshot.object);

/** Its Workload is held, and that has not stopped it. What does is still ahead, and so are the guards. */
export const runsDespiteHold = (snapshot: Snapshot): boolean =>
  ignoresDeactivation(snapshot) &&
  isDeactivated(snapshot) &&
  !specSuspends(snapshot.object) &&
  !foreignController(snapshot.object);

export const isTerminal = ({ object, traits }: Snapshot): boolean => traits.isTerminal?.(object) ?? false;

export const hasFinished = ({ object, traits }: Snapshot): boolean => traits.hasFinished?.(object) ?? false;

export const wantsNoPods = (snapshot: Snapshot): boolean =>
  isSuspensionRequested(snapshot) && !isTerminal(snapshot) && !snapshot.traits.isSchedule;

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

/** When it was last suspended or resumed, or else created. */
export const switchedAt = (snapshot: Snapshot): number => lastWrittenAt(...suspendField(snapshot));

export const whoSetSuspendField = (snapshot: Snapshot): string => whoSet(...suspendField(snapshot));

/** Who suspended the object: from the record, unless someone has resumed and suspended it since. */
export function suspensionOf(snapshot: Snapshot): (Suspension & { readonly manager: string }) | null {
  if (!isSuspensionRequested(snapshot)) return null;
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
