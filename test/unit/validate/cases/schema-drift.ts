import type { KubeRayVersion } from '../../../../src/model/validation.ts';
import type { Shape } from '../../../../src/validate/schema/shape.ts';
import { since, until } from '../../../../src/validate/versions.ts';

/** Where a shape says something else than a CRD's schema, by keys, types, required fields and enums. */
export function drift(shape: Shape, schema: any, version: KubeRayVersion, path = 'spec'): string[] {
  const type = { list: 'array', map: 'object' }[shape.type as string] ?? shape.type;
  if (schema.type !== (['quantity', 'intOrString'].includes(type) ? undefined : type))
    return [`${path}: type`];
  if (
    shape.type === 'list' &&
    shape.keys &&
    Object.keys(shape.keys).join() !== schema['x-kubernetes-list-map-keys']?.join()
  )
    return [`${path}: keys`];
  if (shape.type === 'list') return drift(shape.item, schema.items, version, `${path}[]`);
  if (shape.type === 'map' && shape.value)
    return drift(shape.value, schema.additionalProperties, version, path);
  if (shape.type === 'string' && schema.enum) {
    return shape.constraint?.expected === schema.enum.join(' or ') ? [] : [`${path}: enum`];
  }
  if (shape.type !== 'object') return [];

  const fields = new Map(
    [...shape.fields].filter(
      ([, field]) => since(version, field.since ?? '1.1') && until(version, field.until),
    ),
  );
  return [...new Set([...fields.keys(), ...Object.keys(schema.properties)])].flatMap((key) => {
    const [ours, theirs] = [fields.get(key), schema.properties[key]];
    if (!ours || !theirs) return [`${path}.${key}: only ${ours ? 'ours' : 'theirs'}`];
    const weRequire =
      ours.required === true || (ours.required !== undefined && until(version, ours.required));
    const theyRequire = (schema.required ?? []).includes(key) && theirs.default === undefined;
    const here = weRequire === theyRequire ? [] : [`${path}.${key}: required`];
    return [...here, ...drift(ours, theirs, version, `${path}.${key}`)];
  });
}
