/**
 * A small language for the CRDs' OpenAPI schemas, in every supported release at once. It is plain data, so
 * that one table serves all releases and a test can compare it with the schemas that a cluster serves.
 */
import type { Release } from '../versions.ts';

/** A limit on the value of a string. */
interface Constraint {
  readonly allows: (value: string) => boolean;
  /** Completes "it must be …". */
  readonly expected: string;
  /** The rule to report under, if not `field-value`. */
  readonly id?: string;
}

interface Presence {
  readonly since?: Release;
  readonly until?: Release;
  /** Required in every release, or up to this one. */
  readonly required?: true | Release;
}

/** The fields that tell the items of a list apart, each with its default. */
export type ListKeys = Readonly<Record<string, string>>;

export interface ObjectShape {
  readonly type: 'object';
  readonly fields: ReadonlyMap<string, Shape>;
  /** The fields that at least one release requires. */
  readonly requiredFields: readonly (readonly [string, Shape])[];
}

export type Shape = Presence &
  (
    | { readonly type: 'boolean' | 'number' | 'quantity' | 'intOrString' }
    | { readonly type: 'string'; readonly constraint?: Constraint }
    | { readonly type: 'integer'; readonly min: number; readonly max: number }
    | { readonly type: 'list'; readonly item: Shape; readonly nonEmpty?: boolean; readonly keys?: ListKeys }
    | { readonly type: 'map'; readonly value?: Shape }
    | ObjectShape
  );

export const boolean: Shape = { type: 'boolean' };
export const number: Shape = { type: 'number' };
export const quantity: Shape = { type: 'quantity' };
export const intOrString: Shape = { type: 'intOrString' };
export const string: Shape = { type: 'string' };
export const int32: Shape = integer(-(2 ** 31));
export const int64: Shape = integer(-(2 ** 63), 2 ** 63);
/** A map whose contents are not checked. */
export const opaque: Shape = { type: 'map' };
export const opaqueList: Shape = list(opaque);
export const strings: Shape = list(string);
export const stringMap: Shape = map(string);

export function integer(min: number, max = 2 ** 31 - 1): Shape {
  return { type: 'integer', min, max };
}

export function constrained(expected: string, allows: (value: string) => boolean, id?: string): Shape {
  return { type: 'string', constraint: { allows, expected, id } };
}

export function oneOf(values: readonly string[], id?: string): Shape {
  return constrained(values.join(' or '), (value) => values.includes(value), id);
}

export function list(item: Shape, options?: { readonly nonEmpty: boolean }): Shape {
  return { type: 'list', item, ...options };
}

export function keyedList(keys: string | ListKeys, item: Shape): Shape {
  return { type: 'list', item, keys: typeof keys === 'string' ? { [keys]: '' } : keys };
}

export function map(value: Shape): Shape {
  return { type: 'map', value };
}

export function object(fields: Readonly<Record<string, Shape>>): Shape {
  const entries = Object.entries(fields);
  return {
    type: 'object',
    fields: new Map(entries),
    requiredFields: entries.filter(([, shape]) => shape.required),
  };
}

export function required(shape: Shape, last?: Release): Shape {
  return { ...shape, required: last ?? true };
}

export function added(since: Release, shape: Shape, until?: Release): Shape {
  return { ...shape, since, until };
}

/** Several fields of one shape. Spaces separate their names. */
export function each(names: string, shape: Shape): Record<string, Shape> {
  return Object.fromEntries(names.split(' ').map((name) => [name, shape]));
}
