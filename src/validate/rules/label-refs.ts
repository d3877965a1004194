import { duplicates, type Field } from '../field.ts';
import { isLabelKey } from '../formats.ts';
import type { Check, Match, Rule } from '../rule.ts';
import type { ClusterView, GroupView } from '../views.ts';
import { gateRule, overwritesCommand, ownRayStart, rayVersionRule } from './common.ts';

interface LabelRef {
  readonly field: Field;
  readonly fieldPath: Field;
  /** The key of the Node label; empty if `fieldPath` names none. */
  readonly nodeKey: string;
  /** The key of the Ray label that gets the Node label's value. */
  readonly rayKey: string;
}

function refsOf({ spec }: GroupView): LabelRef[] {
  return spec.get('labelRefs').items.map((field) => {
    const fieldPath = field.get('valueFrom', 'nodeRef', 'fieldPath');
    const nodeKey = /^metadata\.labels\['([^']+)'\]$/.exec(fieldPath.text)?.[1] ?? '';
    return { field, fieldPath, nodeKey, rayKey: field.get('name').text || nodeKey };
  });
}

/** Runs a check on each worker group that has `labelRefs`. */
function perGroup(
  check: (group: GroupView, cluster: ClusterView) => Match | readonly Match[],
): Check<ClusterView> {
  return (cluster) =>
    cluster.workers
      .filter(({ spec }) => spec.get('labelRefs').ifNonEmpty)
      .flatMap((group) => check(group, cluster));
}

const everyUse = perGroup(({ spec }) => spec.get('labelRefs'));

// The webhook's rules are errors here, since the reconciler refuses labelRefs unless the webhook is on.
export const labelRefRules: readonly Rule<ClusterView>[] = [
  gateRule({
    id: 'label-refs-gate',
    by: { reconciler: '1.8', webhook: '1.8' },
    gate: 'NodeLabelDelivery',
    feature: 'labelRefs',
    check: everyUse,
  }),
  {
    id: 'label-refs-webhooks',
    by: { reconciler: '1.8' },
    severity: 'info',
    message: "labelRefs needs the operator's webhooks, which a manifest cannot show",
    fix: 'Check that the operator runs with ENABLE_WEBHOOKS=true.',
    check: everyUse,
  },
  {
    id: 'label-refs-allowlist',
    by: { webhook: '1.8' },
    severity: 'info',
    message: 'the operator must allow each Node label in labelRefs, which a manifest cannot show',
    fix: "Check the operator's --allowed-node-labels, which is empty by default.",
    check: everyUse,
  },
  rayVersionRule('label-refs-version', { reconciler: '1.8' }, 'labelRefs', [2, 45], everyUse),
  {
    id: 'label-refs-overwrite-cmd',
    by: { webhook: '1.8' },
    message: 'labelRefs is combined with the annotation ray.io/overwrite-container-cmd',
    fix: 'Remove the annotation: labels arrive through the command that the operator writes.',
    check: perGroup((group, cluster) => overwritesCommand(group, cluster) && group.spec.get('labelRefs')),
  },
  {
    id: 'label-refs-ray-start',
    by: { webhook: '1.8' },
    message: 'labelRefs is combined with a container that runs ray start itself',
    fix: 'Leave ray start to the operator, and pass its options in rayStartParams.',
    check: perGroup(ownRayStart),
  },
  {
    id: 'label-refs-reserved-env',
    by: { webhook: '1.8' },
    message: 'labelRefs reserves the variable RAY_NODE_LABELS_JSON',
    fix: 'Remove the variable.',
    check: perGroup(({ env }) => env.named('RAY_NODE_LABELS_JSON')),
  },
  {
    id: 'label-refs-start-param',
    by: { webhook: '1.8' },
    message: 'labelRefs is combined with labels or labels-file in rayStartParams',
    fix: "Move those labels into the group's labels.",
    check: perGroup(({ startParams }) => [
      startParams.get('labels').ifSet,
      startParams.get('labels-file').ifSet,
    ]),
  },
  {
    id: 'label-refs-field-path',
    by: { webhook: '1.8' },
    message: 'fieldPath does not name a Node label',
    fix: "Write it as metadata.labels['KEY'].",
    check: perGroup((group) => refsOf(group).map(({ fieldPath, nodeKey }) => fieldPath.if(nodeKey === ''))),
  },
  {
    id: 'label-refs-key-syntax',
    by: { webhook: '1.8' },
    message: 'a key in labelRefs is not a valid label key',
    fix: 'Use at most 63 letters, digits and inner "-", "_" or ".", after an optional DOMAIN/.',
    check: perGroup((group) =>
      refsOf(group).flatMap(({ field, fieldPath, nodeKey }) => [
        fieldPath.if(nodeKey !== '' && !isLabelKey(nodeKey)),
        field.get('name').ifNonEmpty?.ifNot(isLabelKey),
      ]),
    ),
  },
  {
    id: 'label-refs-duplicate',
    by: { webhook: '1.8' },
    message: 'two labelRefs set the same Ray label',
    fix: 'Remove one, or give it another name.',
    check: perGroup((group) => duplicates(refsOf(group), ({ rayKey }) => rayKey).map(({ field }) => field)),
  },
  {
    id: 'label-refs-static-conflict',
    by: { webhook: '1.8' },
    message: 'a Ray label is set both in labelRefs and in labels',
    fix: 'Remove one of the two.',
    check: perGroup((group) =>
      refsOf(group).map(({ field, rayKey }) => field.if(group.spec.get('labels', rayKey).isSet)),
    ),
  },
];
