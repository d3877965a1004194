/** Pods that are not what a RayCluster's spec now says. The operator makes them agree only in number. */
import type { Pod, PodSpec, RayCluster } from '../../../model/objects.ts';
import type { RawFinding } from '../../../model/results.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { groupBy } from '../../../util/values.ts';
import { finding, whichPods } from '../../messages/finding.ts';
import { kubectlRay } from '../../messages/suggestions.ts';
import { acceleratorsOf, describeAmounts } from '../../state/accelerators.ts';
import { isDeleting, labelOf, rayOwnerOf, refOf } from '../../state/metadata.ts';
import { Label } from '../../state/names.ts';
import { isHead, podHasEnded } from '../../state/pods.ts';
import { wantsNoPods } from '../../state/suspension.ts';

function surplusPods({ spec, metadata }: RayCluster, workers: readonly Pod[]): RawFinding[] {
  const groups = new Set(spec.workerGroupSpecs?.map(({ groupName }) => groupName));
  return [...groupBy(workers, (pod) => labelOf(pod, Label.group) ?? '')]
    .filter(([group]) => group !== '' && !groups.has(group))
    .map(([group, pods]) => {
      const held = describeAmounts(acceleratorsOf(pods)).join(', ');
      const message = `worker group ${group} is gone from the spec, and still runs${held && ` with ${held}`} (${whichPods(pods)})`;
      const remove = { namespace: metadata.namespace, args: ['delete', ...pods.map(refOf)] };
      return finding('pod-surplus', 'warning', message, ['Once no work runs there: ', remove]);
    });
}

/** Admission webhooks send images to a mirror, and pin them to a digest. Neither makes it another image. */
function isSameImage(running: string, wanted: string): boolean {
  const [[name, digest], [wantedName, wantedDigest]] = [running, wanted].map((image) =>
    image.slice(image.lastIndexOf('/') + 1).split('@'),
  ) as [string[], string[]];
  if (wantedDigest) return digest === wantedDigest;
  const isUntagged = !name?.includes(':') || !wantedName?.includes(':');
  return isUntagged ? name?.split(':')[0] === wantedName?.split(':')[0] : name === wantedName;
}

function outdatedPods(cluster: RayCluster, pods: readonly Pod[]): RawFinding[] {
  const { headGroupSpec, workerGroupSpecs = [] } = cluster.spec;
  const imageOf = (spec?: PodSpec) => spec?.containers?.[0]?.image ?? '';
  const templates = new Map(workerGroupSpecs.map(({ groupName, template }) => [groupName, template]));
  const changeOf = (pod: Pod) => {
    const template = isHead(pod) ? headGroupSpec?.template : templates.get(labelOf(pod, Label.group));
    // A sidecar may have been injected ahead of Ray's container.
    const container = pod.spec.containers?.find(({ name }) => name === template?.spec?.containers?.[0]?.name);
    const [running = '', wanted] = [container?.image, imageOf(template?.spec)];
    return running && wanted && !isSameImage(running, wanted)
      ? `still runs ${running}, and the spec says ${wanted}`
      : '';
  };
  const fix = [
    'Pods change only when they are made anew. Run this, and then resume: ',
    kubectlRay('suspend', cluster, '--when-idle'),
  ];
  return [...groupBy(pods, changeOf)]
    .filter(([change]) => change !== '')
    .map(([change, affected]) =>
      finding('pod-outdated', 'warning', `${change} (${whichPods(affected)})`, fix),
    );
}

export function driftFindings(snapshot: Snapshot<RayCluster>): RawFinding[] {
  const { object } = snapshot;
  if (wantsNoPods(snapshot) || isDeleting(object)) return [];
  const pods = snapshot.pods.filter((pod) => !isDeleting(pod) && !podHasEnded(pod));
  // A parent replaces its cluster for a new image, and suspends its groups on purpose.
  const suspended = rayOwnerOf(object)
    ? []
    : (object.spec.workerGroupSpecs ?? []).filter(({ suspend }) => suspend);
  return [
    ...surplusPods(
      object,
      pods.filter((pod) => !isHead(pod)),
    ),
    ...(rayOwnerOf(object) ? [] : outdatedPods(object, pods)),
    ...suspended.map(({ groupName }) =>
      finding(
        'group-suspended',
        'info',
        `worker group ${groupName} is suspended`,
        'To start its Pods, remove suspend from that group.',
      ),
    ),
  ];
}
