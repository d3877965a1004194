/** What a snapshot tells of its policy. */

import { Annotation } from '../../model/annotations.ts';
import type { RayCluster, RayObject } from '../../model/objects.ts';
import type { NamespaceDefaults, Snapshot } from '../../model/snapshot.ts';
import type { Standing } from '../../policy/decide.ts';
import { type PolicyReading, readPolicy, type UnreadableValue } from '../../policy/read.ts';
import { readRecord } from './annotations.ts';
import { lastAppliedValue } from './gitops.ts';
import { hasOwnIdleTimer, holdOf } from './keep-until.ts';
import { rayOwnerOf, unreadableValue } from './metadata.ts';
import { Manager } from './names.ts';
import {
  isIdleSuspended,
  isSuspendCommitted,
  isSuspensionRequested,
  suspendFieldManagers,
} from './suspension.ts';

/** Only a RayCluster that nothing controls has one: a child carries copies of its parent's annotations. */
export const takesPolicy = (snapshot: Snapshot): snapshot is Snapshot<RayCluster> =>
  snapshot.object.kind === 'RayCluster' && !rayOwnerOf(snapshot.object);

export function policyOf(snapshot: Snapshot, namespace: NamespaceDefaults): PolicyReading {
  const { object } = snapshot;
  if (!takesPolicy(snapshot)) return { unreadable: [] };
  const leftToKubeRay = hasOwnIdleTimer(object) && { [Annotation.idleTimeout]: 'off' };
  return readPolicy({ ...object.metadata.annotations, ...leftToKubeRay }, namespace.annotations);
}

export const describeUnreadable = ({ key, text, problem, isFromNamespace }: UnreadableValue): string =>
  unreadableValue(isFromNamespace ? `its namespace's ${key}` : key, text, problem);

/** A release that does not know the mark carries it over when it suspends anew, but changes `at`. */
export function hasEnforceRecord(object: RayObject): boolean {
  const record = readRecord(object).value;
  return record !== undefined && record.enforcedAt === record.at;
}

/** When `enforce` suspended it; undefined if it runs, or anybody else wants it suspended too. */
export function enforcedAt(snapshot: Snapshot): number | undefined {
  const { object } = snapshot;
  if (!isSuspendCommitted(snapshot) || isIdleSuspended(object) || !hasEnforceRecord(object)) return undefined;
  if (suspendFieldManagers(snapshot).some(({ manager }) => manager !== Manager.plugin)) return undefined;
  // A client-side apply of the value that is already there leaves no trace in the field's managers.
  if (lastAppliedValue(object, 'suspend') === true) return undefined;
  return Date.parse(readRecord(object).value?.at ?? '') || undefined;
}

export function standingOf(snapshot: Snapshot): Standing {
  const hold = holdOf(snapshot.object);
  return {
    isSuspended: isSuspensionRequested(snapshot),
    enforcedAt: enforcedAt(snapshot),
    keptUntil: hold && (hold.value ?? Infinity),
  };
}
