/** Whether an object is suspended, and whose doing that is. */
import type { KubeObject, ManagedFields, RayObject } from '../model/objects.ts';
import type { Suspension } from '../model/report.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { stageOf } from './jobs.ts';
import { holdsQuota, isActive, isHeld, isKueues, isQueued, liveWorkloads } from './kueue.ts';
import { isTrue, managersOf, whoSet } from './meta.ts';
import { readRecord } from './stored.ts';

export const isIdleSuspended = (object: RayObject): boolean =>
  object.kind === 'RayCluster' && object.spec.idleSuspend === true;

/** Whether the operator is told to keep the object down, for whatever reason. */
export const specSuspends = (object: RayObject): boolean =>
  object.spec.suspend === true || isIdleSuspended(object);

/** Whether what `suspend` writes is in place. Under Kueue, `spec.suspend` is Kueue's and proves nothing. */
export const isCommitted = (snapshot: Snapshot): boolean =>
  isKueues(snapshot) ? isHeld(snapshot) : snapshot.object.spec.suspend === true && !isQueued(snapshot);

export const isSuspended = (snapshot: Snapshot): boolean =>
  isCommitted(snapshot) || isIdleSuspended(snapshot.object);

/** Pods that run in another cluster are known only through what is mirrored from there. */
export function isDownElsewhere(snapshot: Snapshot): boolean {
  const { object } = snapshot;
  if (isHeld(snapshot) && !liveWorkloads(snapshot).some(holdsQuota)) return true;
  if (object.kind === 'RayCluster') return object.status?.state === 'suspended';
  return object.kind === 'RayJob'
    ? stageOf(object) === 'Suspended'
    : object.kind === 'RayService' && isTrue(object, 'Suspended');
}

/** The field that suspends the object, or would. */
function switchOf(snapshot: Snapshot): [KubeObject, string, string] {
  const { object } = snapshot;
  if (!isCommitted(snapshot) && isIdleSuspended(object)) return [object, 'f:spec', 'f:idleSuspend'];
  const workloads = liveWorkloads(snapshot);
  const workload = workloads.find(isActive) ?? workloads[0];
  return workload ? [workload, 'f:spec', 'f:active'] : [object, 'f:spec', 'f:suspend'];
}

export const switchManagers = (snapshot: Snapshot): ManagedFields[] => managersOf(...switchOf(snapshot));

export const whoSwitched = (snapshot: Snapshot): string => whoSet(...switchOf(snapshot));

/** Who suspended the object: from the record, unless someone has resumed and suspended it since. */
export function suspensionOf(snapshot: Snapshot): (Suspension & { readonly manager: string }) | null {
  if (!isSuspended(snapshot)) return null;
  const record = readRecord(snapshot.object).value;
  const managers = switchManagers(snapshot);
  if (record && (managers.length === 0 || managers.some(({ manager }) => manager === record.manager))) {
    return { by: record.by, at: record.at || null, reason: record.reason, manager: record.manager };
  }
  const { manager = 'unknown', time = null } = managers[0] ?? {};
  return { by: manager, at: time, reason: '', manager };
}
