/** Pods that are not what a RayCluster's spec now says. The operator makes them agree only in number. */
import type { FindingContext } from '../../../model/findings.ts';
import type { ClusterSpec, Container, Pod, RayCluster } from '../../../model/objects.ts';
import type { Amounts } from '../../../model/report.ts';
import type { RawFinding } from '../../../model/results.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import type { Text } from '../../../model/text.ts';
import { plural } from '../../../util/format.ts';
import { groupBy, sum } from '../../../util/values.ts';
import { CHECK_OPERATOR, finding, warnAfterSettling, whichPods } from '../../messages/finding.ts';
import { kubectlRay } from '../../messages/suggestions.ts';
import { acceleratorsIn, acceleratorsOf, describeAmounts } from '../../state/accelerators.ts';
import { lastWrittenAt } from '../../state/managed-fields.ts';
import { isDeleting, labelOf, rayOwnerOf, refOf } from '../../state/metadata.ts';
import { Label } from '../../state/names.ts';
import { desiredIn, isHead, podHasEnded } from '../../state/pods.ts';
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

/** Under autoscaling the operator deletes only the Pods that the autoscaler names, whatever `replicas` says. */
function excessPods(cluster: RayCluster, workers: readonly Pod[], now: number): RawFinding[] {
  const byGroup = groupBy(workers, (pod) => labelOf(pod, Label.group) ?? '');
  const severity = warnAfterSettling(now - lastWrittenAt(cluster, 'f:spec'));
  const fix = cluster.spec.enableInTreeAutoscaling
    ? 'Under autoscaling a worker goes only once it is idle, or is named in scaleStrategy.workersToDelete.'
    : CHECK_OPERATOR;
  return (cluster.spec.workerGroupSpecs ?? []).flatMap((group) => {
    const count = byGroup.get(group.groupName ?? '')?.length ?? 0;
    const message = `worker group ${group.groupName} has ${plural(count, 'Pod')}, and the spec asks for ${desiredIn(group)}`;
    return count > desiredIn(group) ? finding('pod-surplus', severity, message, fix) : [];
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

/** Only what no webhook would change is compared: the image and the accelerators. */
function whatChanged(running: Container, wanted: Container): string {
  const differs = (was: string, is: string) => `still runs ${was}, and the spec says ${is}`;
  if (running.image && wanted.image && !isSameImage(running.image, wanted.image))
    return differs(running.image, wanted.image);
  const [has, wants] = [running, wanted].map((container) => acceleratorsIn({ containers: [container] })) as [
    Amounts,
    Amounts,
  ];
  const inWords = (amounts: Amounts) => describeAmounts(amounts).join(', ') || 'no accelerator';
  // A scheduler that shares GPUs may rename the resource, so only the number counts.
  return sum(Object.values(has)) === sum(Object.values(wants))
    ? ''
    : differs(`with ${inWords(has)}`, inWords(wants));
}

const livePods = (pods: readonly Pod[]): Pod[] => pods.filter((pod) => !isDeleting(pod) && !podHasEnded(pod));

export function outdatedPods(
  { headGroupSpec, workerGroupSpecs = [] }: ClusterSpec,
  pods: readonly Pod[],
  fix: Text,
): RawFinding[] {
  const templates = new Map(workerGroupSpecs.map(({ groupName, template }) => [groupName, template]));
  const changeOf = (pod: Pod) => {
    const template = isHead(pod) ? headGroupSpec?.template : templates.get(labelOf(pod, Label.group));
    // A sidecar may have been injected ahead of Ray's container.
    const [wanted] = template?.spec?.containers ?? [];
    const running = pod.spec.containers?.find(({ name }) => name === wanted?.name);
    return running && wanted ? whatChanged(running, wanted) : '';
  };
  return [...groupBy(livePods(pods), changeOf)]
    .filter(([change]) => change !== '')
    .map(([change, affected]) =>
      finding('pod-outdated', 'warning', `${change} (${whichPods(affected)})`, fix),
    );
}

export function driftFindings(snapshot: Snapshot<RayCluster>, { now }: FindingContext): RawFinding[] {
  const { object } = snapshot;
  if (wantsNoPods(snapshot) || isDeleting(object)) return [];
  const workers = livePods(snapshot.pods).filter((pod) => !isHead(pod));
  const remake = [
    'Pods change only when they are made anew. Run this, and then resume: ',
    kubectlRay('suspend', object, '--when-idle'),
  ];
  const remakesItself = rayOwnerOf(object) || object.spec.upgradeStrategy?.type === 'Recreate';
  // A parent suspends its cluster's groups on purpose.
  const suspended = rayOwnerOf(object)
    ? []
    : (object.spec.workerGroupSpecs ?? []).filter(({ suspend }) => suspend);
  return [
    ...surplusPods(object, workers),
    ...excessPods(object, workers, now),
    ...(remakesItself ? [] : outdatedPods(object.spec, snapshot.pods, remake)),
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
