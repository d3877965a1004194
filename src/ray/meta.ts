/** Reading the metadata and conditions that all objects share. */
import type { Condition, FieldSet, KubeObject, ManagedFields, RayObject } from '../model/objects.ts';
import type { Invocation } from '../model/request.ts';
import type { RayName } from '../model/snapshot.ts';
import { commandLine } from '../util/format.ts';
import { isRayKind, Manager } from './names.ts';

interface HasConditions {
  readonly status?: { readonly conditions?: readonly Condition[] };
}

export const conditionOf = (object: HasConditions, type: string): Condition | undefined =>
  object.status?.conditions?.find((condition) => condition.type === type);

export const isTrue = (object: HasConditions, type: string): boolean =>
  conditionOf(object, type)?.status === 'True';

export const labelOf = (object: KubeObject, key: string): string | undefined => object.metadata.labels?.[key];

export const annotationOf = (object: KubeObject, key: string): string | undefined =>
  object.metadata.annotations?.[key];

export const isDeleting = (object: KubeObject): boolean => object.metadata.deletionTimestamp !== undefined;

/** When deletion was asked for. A Pod's `deletionTimestamp` is the end of its grace period. */
export function deletingSince({ metadata }: KubeObject): number {
  return Date.parse(metadata.deletionTimestamp ?? '') - (metadata.deletionGracePeriodSeconds ?? 0) * 1000;
}

export const createdAt = (object: KubeObject): number => Date.parse(object.metadata.creationTimestamp);

/** A time as the API stores it, to the second. */
export const timestamp = (time: number): string => new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');

export const nameOf = ({ kind, metadata }: RayObject): RayName => ({
  kind,
  namespace: metadata.namespace,
  name: metadata.name,
});

/** `raycluster/train`, as kubectl takes it. */
export function refOf(object: KubeObject | { readonly kind: string; readonly name: string }): string {
  return `${object.kind.toLowerCase()}/${'metadata' in object ? object.metadata.name : object.name}`;
}

export const controllerOf = (object: KubeObject) =>
  object.metadata.ownerReferences?.find((owner) => owner.controller);

/** The Ray object that controls this one, if any does. */
export function rayOwnerOf(object: KubeObject): (RayName & { readonly uid: string }) | undefined {
  const owner = controllerOf(object);
  if (!owner?.apiVersion.startsWith('ray.io/') || !isRayKind(owner.kind)) return undefined;
  return { kind: owner.kind, namespace: object.metadata.namespace, name: owner.name, uid: owner.uid };
}

/** The controller, such as MultiKueue, for which the local operator leaves this object alone. */
export function foreignController({ spec }: RayObject): string | undefined {
  return spec.managedBy && spec.managedBy !== 'ray.io/kuberay-operator' ? spec.managedBy : undefined;
}

/** The `managedFields` entries that own a field. Steps of the path are written `f:name` or `k:{…}`. */
export function managersOf(object: KubeObject, ...path: string[]): ManagedFields[] {
  return (object.metadata.managedFields ?? []).filter(
    (entry) =>
      path.reduce<FieldSet | undefined>((fields, step) => fields?.[step], entry.fieldsV1) !== undefined,
  );
}

export const pluginOwns = (object: KubeObject, ...path: string[]): boolean =>
  managersOf(object, ...path).some((entry) => entry.manager === Manager.plugin);

/** Whether anyone but the operator and the plugin has set the field. */
export const editedByOthers = (object: KubeObject, ...path: string[]): boolean =>
  managersOf(object, ...path).some(
    ({ manager }) => manager !== Manager.operator && manager !== Manager.plugin,
  );

export const operatorWroteStatus = (object: RayObject): boolean =>
  managersOf(object, 'f:status').some((entry) => entry.manager === Manager.operator);

/** Who set a field, in words that fit after "by". */
export function whoSet(object: KubeObject, ...path: string[]): string {
  const names = new Set(managersOf(object, ...path).map((entry) => entry.manager));
  if (names.size === 0) return 'a writer that left no field manager';
  if (names.size === 1 && names.has(Manager.plugin)) return `another run of kubectl ray (${Manager.plugin})`;
  names.delete(Manager.plugin);
  return `field manager ${[...names].join(' and ')}`;
}

/** A kubectl command to suggest, for the namespace and cluster at hand. */
export function kubectl(invocation: Invocation, namespace: string, ...words: string[]): string {
  return commandLine(['kubectl', ...words, '-n', namespace, ...invocation.connectionArgs]);
}

/** One of our own commands to suggest. */
export function kubectlRay(
  invocation: Invocation,
  verb: string,
  target: RayName,
  ...flags: string[]
): string {
  const name = target.kind === 'RayCluster' ? target.name : refOf(target);
  return kubectl(invocation, target.namespace, 'ray', verb, name, ...flags);
}
