import type { KubeRayVersion } from '../model/validation.ts';
import { Field } from './field.ts';

/** The releases that added or removed a rule or a field, oldest first. */
export const RELEASES = {
  '1.1': [1, 1, 0],
  '1.2': [1, 2, 0],
  '1.2.2': [1, 2, 2],
  '1.3': [1, 3, 0],
  '1.4': [1, 4, 0],
  '1.5': [1, 5, 0],
  '1.5.1': [1, 5, 1],
  '1.6': [1, 6, 0],
  '1.7': [1, 7, 0],
  '1.8': [1, 8, 0],
} as const satisfies Record<string, KubeRayVersion>;

export type Release = keyof typeof RELEASES;

export const OLDEST: Release = '1.1';
export const NEWEST: Release = '1.8';

export function atLeast(version: KubeRayVersion, major: number, minor: number, patch = 0): boolean {
  return (version[0] - major || version[1] - minor || version[2] - patch) >= 0;
}

export function since(version: KubeRayVersion, release: Release): boolean {
  const [major, minor, patch] = RELEASES[release];
  return atLeast(version, major, minor, patch);
}

/** Whether the version is no newer than the last patch of `last`. Without `last`, every version is. */
export function until(version: KubeRayVersion, last: Release | undefined): boolean {
  return last === undefined || !atLeast(version, RELEASES[last][0], RELEASES[last][1] + 1);
}

/** Reads `1.7` or `v1.5.0`. A version without a patch means its newest patch in `RELEASES`. */
export function parseVersion(text: string): KubeRayVersion | undefined {
  const [, major, minor, patch] = /^v?(\d+)\.(\d+)(?:\.(\d+)(?:-[\w.]+)?)?$/.exec(text) ?? [];
  const known = Object.values(RELEASES).findLast(
    (release) => release[0] === Number(major) && release[1] === Number(minor),
  );
  return known && patch !== undefined ? [known[0], known[1], Number(patch)] : known;
}

export function formatVersion([major, minor, patch]: KubeRayVersion): string {
  return patch === 0 ? `${major}.${minor}` : `${major}.${minor}.${patch}`;
}

/** A field that each release added to the RayCluster CRD, newest first. */
const MARKERS: readonly (readonly [Release, string])[] = [
  ['1.8', 'spec.idleSuspend'],
  ['1.7', 'spec.tlsOptions'],
  ['1.6', 'spec.upgradeStrategy'],
  ['1.5.1', 'spec.authOptions'],
  ['1.5', 'spec.headGroupSpec.resources'],
  ['1.4', 'spec.autoscalerOptions.version'],
  ['1.3', 'spec.gcsFaultToleranceOptions'],
  ['1.2', 'status.conditions'],
  ['1.1', 'spec.suspend'],
];

/**
 * The KubeRay release that a cluster's CRDs show, from its `/openapi/v3/apis/ray.io/v1`. Any user may read
 * that document, unlike the CRDs themselves or the operator's Deployment.
 */
export function versionFromSchemas(document: unknown): KubeRayVersion | undefined {
  const schema = new Field(document).get('components', 'schemas', 'io.ray.v1.RayCluster');
  const marker = MARKERS.find(
    ([, path]) => path.split('.').reduce((field, key) => field.get('properties', key), schema).isSet,
  );
  return marker && RELEASES[marker[0]];
}
