/** A small API server: objects, versions, merge patches and preconditions. */
import type { Action } from '../../../src/model/plan.ts';

export const PLUGIN = 'ray-kubectl-plugin';
export const OPERATOR = 'kuberay-operator';

export function merge(target, patch) {
  if (patch === null || typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merge(result[key], value);
  }
  return result;
}

/** The paths that a patch sets, as `managedFields` writes them. */
const fieldsOf = (patch) =>
  patch && typeof patch === 'object' && !Array.isArray(patch)
    ? Object.fromEntries(Object.entries(patch).map(([key, value]) => [`f:${key}`, fieldsOf(value)]))
    : {};

function without(fields, taken) {
  const kept = Object.entries(fields).flatMap(([key, below]) => {
    if (!(key in taken)) return [[key, below]];
    const rest = without(below, taken[key]);
    return Object.keys(rest).length > 0 ? [[key, rest]] : [];
  });
  return Object.fromEntries(kept);
}

export const ownedBy = ({ kind, metadata }) => [
  {
    apiVersion: 'ray.io/v1',
    kind,
    name: metadata.name,
    uid: metadata.uid,
    controller: true,
    blockOwnerDeletion: true,
  },
];

export const ownerOf = (object) => object.metadata.ownerReferences?.[0]?.uid;

export const isTrue = (object, type: string) =>
  object.status?.conditions?.some((condition) => condition.type === type && condition.status === 'True');

export class World {
  now = Date.parse('2030-01-01T00:00:00Z');
  readonly objects = new Map<string, any>();
  #version = 0;

  all(kind: string, owner?): any[] {
    return [...this.objects.values()].filter(
      (object) => object.kind === kind && (!owner || ownerOf(object) === owner.metadata.uid),
    );
  }

  create(object, manager = OPERATOR) {
    const metadata = {
      namespace: 'ml',
      uid: `uid-${++this.#version}`,
      creationTimestamp: new Date(this.now).toISOString(),
    };
    const managedFields = [{ manager, fieldsV1: fieldsOf({ metadata: object.metadata, spec: object.spec }) }];
    return this.#store(merge(object, { metadata: { ...metadata, managedFields } }));
  }

  /** Whether the object is still as it was seen. */
  isCurrent({ metadata }): boolean {
    return this.objects.get(metadata.uid)?.metadata.resourceVersion === metadata.resourceVersion;
  }

  patch({ metadata: { uid } }, patch, manager: string) {
    const before = this.objects.get(uid);
    const after = JSON.parse(JSON.stringify(merge(before, patch)));
    if (after.spec?.type === 'ClusterIP') for (const port of after.spec.ports) delete port.nodePort;
    if (JSON.stringify(after) === JSON.stringify(before)) return before;

    const taken = fieldsOf(patch);
    const own = before.metadata.managedFields.find((entry) => entry.manager === manager);
    const others = before.metadata.managedFields.filter((entry) => entry !== own);
    after.metadata.managedFields = [
      ...others.map((entry) => ({ ...entry, fieldsV1: without(entry.fieldsV1, taken) })),
      { manager, fieldsV1: merge(own?.fieldsV1, taken) },
    ];
    return this.#store(after);
  }

  /** A Pod goes only when the kubelet lets it, and a load balancer when the cloud does. */
  delete({ metadata: { uid } }): void {
    const object = this.objects.get(uid);
    if (object?.kind !== 'Pod' && !object?.metadata.finalizers) this.objects.delete(uid);
    else if (!object.metadata.deletionTimestamp)
      this.#store(merge(object, { metadata: { deletionTimestamp: new Date(this.now).toISOString() } }));
  }

  /** The status code that the API server would answer a planned write with, before making it. */
  check({ write, name, kind }: Action): number {
    if (write.method === 'create')
      return this.all(kind).some(({ metadata }) => metadata.name === name) ? 409 : 200;
    const object = this.objects.get(write.uid);
    if (!object) return 404;
    return write.resourceVersion === undefined || write.resourceVersion === object.metadata.resourceVersion
      ? 200
      : 409;
  }

  apply({ write }: Action) {
    if (write.method === 'create') return this.create(write.object, PLUGIN);
    const object = this.objects.get(write.uid);
    return write.method === 'delete' ? this.delete(object) : this.patch(object, write.patch, PLUGIN);
  }

  #store(object) {
    object.metadata.resourceVersion = String(++this.#version);
    this.objects.set(object.metadata.uid, object);
    return object;
  }
}
