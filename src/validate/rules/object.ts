import { isDns1123Label, isDnsSubdomain } from '../formats.ts';
import type { Rule, RuleInfo } from '../rule.ts';
import type { ObjectView } from '../views.ts';
import { invalidLabels } from './common.ts';

export const unknownKind: RuleInfo = {
  id: 'kind-unknown',
  by: { crd: '1.1' },
  message: 'this version of KubeRay has no such kind',
  fix: 'Use RayCluster, RayJob, RayService or, from KubeRay 1.6, RayCronJob.',
};

/** What the API server requires of every object. */
export const objectRules: readonly Rule<ObjectView>[] = [
  {
    id: 'api-version-old',
    by: { advice: '1.1' },
    message: 'ray.io/v1alpha1 is superseded, and lacks the newer fields',
    fix: 'Use ray.io/v1.',
    check: ({ root }) => root.get('apiVersion').ifEquals('ray.io/v1alpha1'),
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
    check: ({ metadata, name }) => [
      name.field.if(name.text !== '' && !isDnsSubdomain(name.text)),
      metadata.get('namespace').ifNonEmpty?.ifNot(isDns1123Label),
      ...invalidLabels(metadata.get('labels')),
    ],
  },
];

// The parsed object no longer shows these two mistakes, so src/manifests reports them.
export const duplicateKey: RuleInfo = {
  id: 'key-duplicate',
  by: { advice: '1.1' },
  message: 'a key is given twice, and kubectl keeps only the last',
  fix: 'Remove one, or join the two.',
};

export const mergedOverKey: RuleInfo = {
  id: 'key-merged-over',
  by: { advice: '1.1' },
  message: 'kubectl replaces this key with the one from the merge below it',
  fix: 'Move the << line above it.',
};
