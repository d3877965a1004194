/** The releases of Kueue, as far as its rules differ. */

import type { KueueVersion } from '../model/validation.ts';
import { Field } from './field.ts';

export const OLDEST_KUEUE = 13;
export const NEWEST_KUEUE = 21;

/** By the minor release that first had it, how many pod sets a Workload may have. */
const POD_SET_LIMITS = [
  [19, 18],
  [18, 10],
  [17, 8],
] as const;

export const maxPodSets = ([, minor]: KueueVersion = [0, 17, 0]): number =>
  POD_SET_LIMITS.find(([first]) => minor >= first)?.[1] ?? 8;

/** Reads `0.19` or `v0.17.8`. A version without a patch means its newest. */
export function parseKueueVersion(text: string): KueueVersion | undefined {
  const [, minor, patch] = /^v?0\.(\d+)(?:\.(\d+)(?:-[\w.]+)?)?$/.exec(text) ?? [];
  const isKnown = Number(minor) >= OLDEST_KUEUE && Number(minor) <= NEWEST_KUEUE;
  return isKnown ? [0, Number(minor), Number(patch ?? Infinity)] : undefined;
}

/**
 * The release that the Workload's schema shows, in `/openapi/v3/apis/kueue.x-k8s.io/VERSION`. It tells no patch,
 * and later releases look like 0.19.
 */
export function kueueVersionFromSchemas(document: unknown): KueueVersion | undefined {
  const schemas = new Field(document).get('components', 'schemas');
  const workload = schemas.get(schemas.keys.find((name) => name.endsWith('.Workload')) ?? '');
  const { value } = workload.get('properties', 'spec').get('properties', 'podSets', 'maxItems');
  const [minor] = POD_SET_LIMITS.findLast(([, limit]) => limit >= Number(value)) ?? [];
  return typeof value === 'number' ? [0, minor ?? 19, Infinity] : undefined;
}
