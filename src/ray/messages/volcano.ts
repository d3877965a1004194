/** What `suspend` and `status` say of a PodGroup that outlasts its Pods. */

import type { PodGroup } from '../../model/objects.ts';
import type { SuggestedCommand, Text } from '../../model/text.ts';
import { plural } from '../../util/format.ts';
import { quantity } from '../../util/quantity.ts';
import { acceleratorsIn, describeAmounts } from '../state/accelerators.ts';
import { refOf } from '../state/metadata.ts';

/** Kubernetes and other schedulers have PodGroups too, so the group is spelt out. */
export const kubectlPodGroup = (
  verb: string,
  { metadata }: PodGroup,
  ...args: string[]
): SuggestedCommand => ({
  namespace: metadata.namespace,
  args: [verb, `podgroup.scheduling.volcano.sh/${metadata.name}`, ...args],
});

export function describeReservation(group: PodGroup): string {
  const { minResources = {}, queue } = group.spec;
  const accelerators = describeAmounts(
    acceleratorsIn({ containers: [{ name: '', resources: { requests: minResources } }] }),
  );
  const amounts =
    accelerators.join(', ') || (minResources.cpu ? plural(quantity(minResources.cpu), 'CPU') : 'resources');
  return `Volcano still reserves ${amounts} in queue ${queue || 'default'} for ${refOf(group)}`;
}

/** As KubeRay 1.8 does it. The operator fills the PodGroup again on a resume. */
export const clearReservation = (group: PodGroup): Text => [
  'To clear it until the resume: ',
  kubectlPodGroup(
    'patch',
    group,
    '--type=merge',
    '-p',
    JSON.stringify({
      spec: { minMember: 0, minResources: null, subGroupPolicy: group.spec.subGroupPolicy && null },
    }),
  ),
];
