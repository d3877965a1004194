import { isDns1123Label, isDnsSubdomain, isLabelKey, isLabelValue } from '../formats.ts';
import type { Rule, RuleInfo } from '../rule.ts';
import { KINDS, type RayObject } from '../subjects.ts';
import { since } from '../versions.ts';

export const unknownKind: Rule<RayObject> = {
  id: 'kind-unknown',
  by: { crd: '1.1' },
  message: 'this version of KubeRay has no such kind',
  fix: 'Use RayCluster, RayJob, RayService or, from KubeRay 1.6, RayCronJob.',
  check: ({ root, version }) => {
    const kind = root.get('kind');
    const served =
      kind.text === 'RayCronJob' ? since(version, '1.6') : KINDS.some((each) => each === kind.text);
    return kind.if(!served);
  },
};

/** What the API server asks of every object. */
export const objectRules: readonly Rule<RayObject>[] = [
  {
    id: 'api-version-old',
    by: { advice: '1.1' },
    message: 'ray.io/v1alpha1 is superseded, and lacks the newer fields',
    fix: 'Use ray.io/v1.',
    check: ({ root }) => root.get('apiVersion').if(root.get('apiVersion').text === 'ray.io/v1alpha1'),
  },
  {
    id: 'name-missing',
    by: { crd: '1.1' },
    message: 'the object has no name',
    fix: 'Set metadata.name or metadata.generateName.',
    check: ({ name }) => name.field.if(name.text === ''),
  },
  {
    id: 'metadata-format',
    by: { crd: '1.1' },
    message: 'the API server refuses this name, namespace or label',
    fix: 'Keep to letters, digits and inner hyphens: lower case in names, at most 63 in labels and namespaces.',
    check: ({ metadata, name }) => {
      const [namespace, labels] = [metadata.get('namespace'), metadata.get('labels')];
      return [
        name.field.if(name.text !== '' && !isDnsSubdomain(name.text)),
        !isDns1123Label(namespace.text) && namespace.ifFilled,
        ...labels.keys.map((key) =>
          labels.get(key).if(!isLabelKey(key) || !isLabelValue(labels.get(key).text)),
        ),
      ];
    },
  },
];

// These two are about how a file is written, so it is the reader of files that finds them.
export const duplicateKey: RuleInfo = {
  id: 'key-duplicate',
  by: { advice: '1.1' },
  message: 'a key is given twice, and kubectl keeps only the last',
  fix: 'Remove one, or join the two.',
};

export const mergedKey: RuleInfo = {
  id: 'key-merged-over',
  by: { advice: '1.1' },
  message: 'kubectl replaces this key with the one from the merge below it',
  fix: 'Move the << line above it.',
};
