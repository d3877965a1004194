/** A head that was replaced, and objects that the operator mistakes for the head's. */

import type { FindingContext } from '../../../model/findings.ts';
import type { KubeObject, RayCluster } from '../../../model/objects.ts';
import type { RawFinding } from '../../../model/results.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { humanDuration } from '../../../util/format.ts';
import { finding, HEAD_LOSS, RESTART_LIFETIME_MS, warnAfterSettling } from '../../messages/finding.ts';
import { kubectl } from '../../messages/suggestions.ts';
import { conditionOf } from '../../state/conditions.ts';
import { operatorWroteStatus } from '../../state/managed-fields.ts';
import { createdAt, deletingSince, isDeleting, labelOf, refOf } from '../../state/metadata.ts';
import { ClusterCondition, Label } from '../../state/names.ts';
import { headOf, isHead } from '../../state/pods.ts';
import { wantsNoPods } from '../../state/suspension.ts';

/** A new head knows nothing of the old one's work. A suspension resets the condition, so a resume is no such case. */
function replacedHead({ object, pods }: Snapshot<RayCluster>, now: number): RawFinding[] {
  const head = headOf(pods);
  const provisioned = conditionOf(object, ClusterCondition.provisioned);
  if (!head || provisioned?.status !== 'True' || object.spec.upgradeStrategy?.type === 'Recreate') return [];
  const ageMs = now - createdAt(head);
  const isLater = createdAt(head) > Date.parse(provisioned.lastTransitionTime ?? '');
  if (!isLater || ageMs >= RESTART_LIFETIME_MS || !operatorWroteStatus(object)) return [];
  const message = `its head was replaced ${humanDuration(ageMs)} ago, by ${refOf(head)}${HEAD_LOSS}`;
  const events = { namespace: object.metadata.namespace, args: ['events', '--for', refOf(object)] };
  return [
    finding('head-replaced', 'warning', message, [
      'Submit again what it ran. If the operator replaced it, this says why: ',
      events,
    ]),
  ];
}

/** The operator finds the head's Pod and Service by their labels, and stops at two, with an error only in its log. */
function rivalHeads({ pods, services, uncontrolled }: Snapshot<RayCluster>, now: number): RawFinding[] {
  const isHeadService = (each: KubeObject) =>
    each.kind === 'Service' && labelOf(each, Label.identifier)?.endsWith('-head');
  const headServices = [...uncontrolled, ...services].filter(isHeadService);
  const rivals = [
    ...uncontrolled.filter(({ kind }) => kind === 'Pod').slice(0, 1),
    ...pods.filter((pod) => isHead(pod) && !isDeleting(pod)).slice(1, 2),
    ...(headServices.length > 1 ? headServices.slice(0, 1) : []),
  ];
  return rivals.map((rival) => {
    const message = `another ${rival.kind} has the labels of its head, and the operator cannot tell them apart (${refOf(rival)})`;
    const severity = isDeleting(rival) ? warnAfterSettling(now - deletingSince(rival)) : 'error';
    return finding('name-taken', severity, message, [
      `Remove that ${rival.kind}, or its label ${Label.cluster}: `,
      kubectl('describe', rival),
    ]);
  });
}

export const headFindings = (snapshot: Snapshot<RayCluster>, { now }: FindingContext): RawFinding[] =>
  wantsNoPods(snapshot) ? [] : [...rivalHeads(snapshot, now), ...replacedHead(snapshot, now)];
