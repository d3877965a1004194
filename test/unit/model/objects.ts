/** Reading, copying and merging API objects. */

export const copyOf = (value) => JSON.parse(JSON.stringify(value));

export const isMapping = (value) => value !== null && typeof value === 'object' && !Array.isArray(value);

/** Applies a JSON merge patch, and changes neither argument. */
export function merge(target, patch) {
  if (!isMapping(patch)) return patch;
  const result = { ...target };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = merge(result[key], value);
  }
  return result;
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
