import { type Field, repeats } from '../field.ts';
import { isLabelKey } from '../formats.ts';
import { gateRule, type Hit, type Rule } from '../rule.ts';
import { type Cluster, type Group, rayAtLeast } from '../subjects.ts';

interface LabelRef {
  readonly field: Field;
  readonly fieldPath: Field;
  /** The Node's label; empty if `fieldPath` names none. */
  readonly nodeKey: string;
  /** The Ray label that it becomes. */
  readonly rayKey: string;
}

function refsOf({ spec }: Group): LabelRef[] {
  return spec.get('labelRefs').items.map((field) => {
    const fieldPath = field.get('valueFrom', 'nodeRef', 'fieldPath');
    const nodeKey = /^metadata\.labels\['([^']+)'\]$/.exec(fieldPath.text)?.[1] ?? '';
    return { field, fieldPath, nodeKey, rayKey: field.get('name').text || nodeKey };
  });
}

/** Runs a check on each worker group that has `labelRefs`. */
function perGroup(check: (group: Group, cluster: Cluster) => Hit | readonly Hit[]): Rule<Cluster>['check'] {
  return (cluster) =>
    cluster.workers
      .filter(({ spec }) => spec.get('labelRefs').ifFilled)
      .flatMap((group) => check(group, cluster));
}

const anyUse = perGroup(({ spec }) => spec.get('labelRefs'));

// The webhook's rules are errors here, since the reconciler refuses labelRefs unless the webhook is on.
export const labelRefRules: readonly Rule<Cluster>[] = [
  gateRule({
    id: 'label-refs-gate',
    by: { reconciler: '1.8', webhook: '1.8' },
    gate: 'NodeLabelDelivery',
    feature: 'labelRefs',
    check: anyUse,
  }),
  {
    id: 'label-refs-webhooks',
    by: { reconciler: '1.8' },
    severity: 'info',
    message: "labelRefs needs the operator's webhooks, which a manifest cannot show",
    fix: 'Check that the operator runs with ENABLE_WEBHOOKS=true.',
    check: anyUse,
  },
  {
    id: 'label-refs-allowlist',
    by: { webhook: '1.8' },
    severity: 'info',
    message: 'the operator must allow each Node label in labelRefs, which a manifest cannot show',
    fix: "Check the operator's --allowed-node-labels, which is empty by default.",
    check: anyUse,
  },
  {
    id: 'label-refs-version',
    by: { reconciler: '1.8' },
    message: 'labelRefs needs Ray 2.45 or later',
    fix: 'Set rayVersion to the version in the image, 2.45.0 or later.',
    check: (cluster) => !rayAtLeast(cluster, 2, 45) && anyUse(cluster),
  },
  {
    id: 'label-refs-overwrite-cmd',
    by: { webhook: '1.8' },
    message: 'labelRefs is combined with the annotation ray.io/overwrite-container-cmd',
    fix: 'Remove the annotation: labels arrive through the command that the operator writes.',
    check: perGroup(({ spec }, { annotations }) =>
      spec
        .get('labelRefs')
        .if(
          [annotations, spec.get('template', 'metadata', 'annotations')].some(
            (each) => each.get('ray.io/overwrite-container-cmd').text.toLowerCase() === 'true',
          ),
        ),
    ),
  },
  {
    id: 'label-refs-ray-start',
    by: { webhook: '1.8' },
    message: 'labelRefs is combined with a container that runs ray start itself',
    fix: 'Leave ray start to the operator, and pass its options in rayStartParams.',
    check: perGroup(({ container }) => {
      const [command, args] = [container.get('command'), container.get('args')];
      const line = [...command.items, ...args.items].map(({ text }) => text).join(' ');
      return line.includes('ray start') && (args.ifFilled ?? command);
    }),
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
    check: perGroup(({ params }) => [params.get('labels').ifSet, params.get('labels-file').ifSet]),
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
      refsOf(group).flatMap(({ field, fieldPath, nodeKey }) => {
        const name = field.get('name');
        return [
          fieldPath.if(nodeKey !== '' && !isLabelKey(nodeKey)),
          name.if(name.text !== '' && !isLabelKey(name.text)),
        ];
      }),
    ),
  },
  {
    id: 'label-refs-duplicate',
    by: { webhook: '1.8' },
    message: 'two labelRefs set the same Ray label',
    fix: 'Remove one, or give it another name.',
    check: perGroup((group) => repeats(refsOf(group), ({ rayKey }) => rayKey).map(({ field }) => field)),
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
