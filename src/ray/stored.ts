/**
 * Reading the two annotations. Whoever may edit the object may have written them, so each is checked in
 * full, and a Service spec keeps only the listed fields.
 */
import type { KubeObject, RayObject, Service, ServiceSpec } from '../model/objects.ts';
import type { ReleaseRecord, Stored, SuspensionRecord } from '../model/stored.ts';
import { isMapping } from '../util/values.ts';
import { annotationOf } from './meta.ts';
import { Annotation } from './names.ts';

export const SERVICE_POLICIES = ['auto', 'release', 'delete', 'keep'] as const;

const RECORD_LIMIT = 32 * 1024;
/** What the API server allows for all of an object's annotations. */
const ANNOTATIONS_LIMIT = 256 * 1024;

type Check = (value: unknown) => boolean;

const text: Check = (value) => typeof value === 'string';
const integer: Check = Number.isInteger;
const strings: Check = (value) => isMapping(value) && Object.values(value).every(text);
const oneOf =
  (...allowed: unknown[]): Check =>
  (value) =>
    allowed.includes(value);
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const shape =
  (fields: Record<string, Check>): Check =>
  (value) =>
    isMapping(value) && Object.entries(fields).every(([key, check]) => check(value[key]));

const objectName: Check = (value) =>
  typeof value === 'string' && /^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/.test(value);

const serviceSpec = shape({
  type: optional(oneOf('ClusterIP', 'NodePort', 'LoadBalancer')),
  selector: optional(strings),
  ports: optional(listOf(shape({ port: integer, name: optional(text), nodePort: optional(integer) }))),
});

const suspensionRecord = shape({
  by: text,
  at: text,
  reason: text,
  manager: text,
  policy: oneOf(...SERVICE_POLICIES),
  services: listOf(
    shape({
      name: objectName,
      uid: text,
      manifest: shape({ labels: strings, annotations: strings, spec: serviceSpec }),
    }),
  ),
  children: listOf(shape({ kind: oneOf('RayCluster', 'Job'), name: objectName, uid: text })),
  shutdownAfterJobFinishes: oneOf(undefined, false, null),
});

const releaseRecord = shape({
  annotations: strings,
  spec: serviceSpec,
  addresses: listOf(text),
  releasedAs: oneOf(undefined, 'NodePort'),
});

function parse<T>(object: KubeObject, key: string, isValid: Check): Stored<T> {
  const raw = annotationOf(object, key);
  if (raw === undefined) return {};
  const damaged = { problem: `annotation ${key} is damaged` };
  let value: unknown;
  try {
    value = JSON.parse(raw);
  } catch {
    return damaged;
  }
  if (!isMapping(value)) return damaged;
  if (text(value.uid) && value.uid !== object.metadata.uid)
    return { isForeign: true, copy: value.version === 1 && isValid(value) ? (value as T) : undefined };
  if (integer(value.version) && value.version !== 1) {
    return {
      problem: `annotation ${key} has version ${Number(value.version)}, which this release cannot read`,
    };
  }
  return value.version === 1 && text(value.uid) && isValid(value) ? { value: value as T } : damaged;
}

/** Every step of every plan asks, and an object that was seen never changes. */
function reader<O extends KubeObject, T>(key: string, isValid: Check): (object: O) => Stored<T> {
  const known = new WeakMap<O, Stored<T>>();
  return (object) => {
    const stored = known.get(object) ?? parse<T>(object, key, isValid);
    known.set(object, stored);
    return stored;
  };
}

export const readRecord = reader<RayObject, SuspensionRecord>(Annotation.suspension, suspensionRecord);

export const parseRelease = reader<Service, ReleaseRecord>(Annotation.released, releaseRecord);

/** Whether the record can be written, beside the object's other annotations. */
export function fits(record: SuspensionRecord, object: RayObject): boolean {
  const value = JSON.stringify(record);
  const annotations = Object.entries({ ...object.metadata.annotations, [Annotation.suspension]: value });
  return (
    Buffer.byteLength(value) <= RECORD_LIMIT &&
    Buffer.byteLength(annotations.flat().join('')) <= ANNOTATIONS_LIMIT
  );
}

/** The listed fields of a spec, where it has them. */
export function pick(spec: ServiceSpec, fields: readonly (keyof ServiceSpec)[]): ServiceSpec {
  return Object.fromEntries(
    fields.flatMap((field) => (spec[field] === undefined ? [] : [[field, spec[field]]])),
  );
}
