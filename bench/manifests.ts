/** Objects of the size that they have in production. */
import type { KubeObject } from '../test/sandbox/api.ts';

const VARIABLES = 60;

/** Gives each of the object's containers environment variables. */
export function withEnvironment(manifest: KubeObject, valueLength = 24): KubeObject {
  const { headGroupSpec, workerGroupSpecs } = manifest.spec.rayClusterSpec ?? manifest.spec;
  for (const { template } of [headGroupSpec, ...workerGroupSpecs])
    template.spec.containers[0].env = Array.from({ length: VARIABLES }, (_, index) => ({
      name: `SETTING_${index}`,
      value: `value-${index}-`.padEnd(valueLength, 'x'),
    }));
  return manifest;
}

/** The size of a stored object as the API server sends it, such as `24 kB`. */
export const sizeOf = (object: KubeObject | undefined): string =>
  `${Math.round(JSON.stringify(object).length / 1000)} kB`;
