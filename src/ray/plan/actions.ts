/** The only places where writes are made up, so that every one carries its guards. */
import type { KubeObject, RayObject } from '../../model/objects.ts';
import type { Action, Patch } from '../../model/plan.ts';
import type { ActionVerb } from '../../model/report.ts';
import type { SuspensionRecord } from '../../model/stored.ts';
import { Annotation } from '../names.ts';

type Details = Pick<Action, 'why' | 'frees'> & {
  /** Tells this change from another with the same verb and object. */
  readonly variant?: string;
};

function address(verb: ActionVerb, { kind, metadata }: KubeObject, { variant, ...details }: Details) {
  const key = `${verb}:${metadata.uid}${variant ? `:${variant}` : ''}`;
  return { key, verb, kind, namespace: metadata.namespace, name: metadata.name, ...details };
}

export function patching(verb: ActionVerb, object: KubeObject, patch: Patch, details: Details = {}): Action {
  const { uid, resourceVersion } = object.metadata;
  const subresource = patch.status ? 'status' : undefined;
  return {
    ...address(verb, object, details),
    write: { method: 'patch', uid, resourceVersion, subresource, patch },
  };
}

/** Deletes the object only as it was seen. A Pod's status changes too often for that: see `deletingPod`. */
export function deleting(object: KubeObject, details: Details = {}): Action {
  const { uid, resourceVersion } = object.metadata;
  return { ...address('delete', object, details), write: { method: 'delete', uid, resourceVersion } };
}

export function deletingPod(object: KubeObject, details: Details = {}): Action {
  return { ...address('delete', object, details), write: { method: 'delete', uid: object.metadata.uid } };
}

export function creatingService(owner: RayObject, name: string, object: object, variant = ''): Action {
  const { namespace } = owner.metadata;
  const key = `create:${name}:${variant}`;
  return { key, verb: 'create', kind: 'Service', namespace, name, write: { method: 'create', object } };
}

export const recording = (record: SuspensionRecord): Patch['metadata'] => ({
  annotations: { [Annotation.suspension]: JSON.stringify(record), [Annotation.wake]: null },
});

/** Whether the action changes more than the plugin's own annotations. */
export const isSubstantive = ({ verb }: Action): boolean =>
  verb !== 'record' && verb !== 'forget' && verb !== 'wake';
