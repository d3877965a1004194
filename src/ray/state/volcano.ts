/** Volcano's PodGroups, which the operator makes for a RayCluster or a RayJob. */

import type { Pod, PodGroup } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { quantity } from '../../util/quantity.ts';
import { isDeleting } from './metadata.ts';

export const awaitsVolcano = ({ spec }: Pod): boolean => spec.schedulerName === 'volcano' && !spec.nodeName;

const reserves = ({ spec, status }: PodGroup): boolean =>
  status?.phase !== 'Completed' &&
  Object.values(spec.minResources ?? {}).some((amount) => quantity(amount) > 0);

/** The operator empties a suspended RayJob's from KubeRay 1.7 on, and a RayCluster's from 1.8. */
export const reservingPodGroups = ({ podGroups }: Snapshot): PodGroup[] =>
  podGroups.filter((group) => reserves(group) && !isDeleting(group));
