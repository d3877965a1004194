/** Ray's resources, in words. */
import type { RayResources } from '../../model/head.ts';
import { plural } from '../../util/format.ts';
import { sum } from '../../util/values.ts';

const COUNTED = ['GPU', 'TPU', 'CPU'];

/** `16 GPUs`, `4Gi of memory` or `2 of the resource licence`. */
export function describeAmount(resource: string, amount: number): string {
  if (COUNTED.includes(resource)) return plural(amount, resource);
  if (resource.startsWith('accelerator_type:')) return `the accelerator ${resource.replace(/.*?:/, '')}`;
  return resource === 'memory'
    ? `${Number((amount / 2 ** 30).toFixed(1))}Gi of memory`
    : `${amount} of the resource ${resource}`;
}

/** `16 GPUs and 1 CPU`, accelerators first. */
export function describeResources(resources: RayResources): string {
  const names = new Set([...COUNTED, ...Object.keys(resources)]);
  return [...names]
    .flatMap((name) => (resources[name] ? describeAmount(name, resources[name]) : []))
    .join(' and ');
}

/** `2 GPUs`; empty if these hold no accelerator. */
export function describeAccelerators(all: readonly RayResources[]): string {
  const total = (name: string) => Number(sum(all.map((resources) => resources[name] ?? 0)).toFixed(4));
  return describeResources({ GPU: total('GPU'), TPU: total('TPU') });
}
