/** The CRD stores any Pod template. The API server checks it only when the operator makes a Pod from it. */
import { joinLast } from '../../util/format.ts';
import { duplicates, type Field } from '../field.ts';
import { isDns1123Label, isDnsSubdomain } from '../formats.ts';
import type { PodView } from '../pods.ts';
import { type Match, type Rule, withDetail } from '../rule.ts';
import { invalidLabels } from './common.ts';
import { podResourceRules } from './pod-resources.ts';

/** Of envsubst, Helm or a guide. */
const PLACEHOLDER = /\$\{?\w|\{\{|<[\w -]+>/;

const UNFILLED = 'it holds a placeholder that was not filled in';

const SET_BY_OPERATOR = ['ray.io/cluster', 'ray.io/group', 'ray.io/node-type'];

const isPortName = (text: string): boolean =>
  text.length <= 15 && isDns1123Label(text) && /[a-z]/.test(text) && !text.includes('--');

function checkName(field: Field, isValid: (text: string) => boolean, expected: string): Match {
  if (field.text === '' || isValid(field.text)) return undefined;
  return withDetail(field, PLACEHOLDER.test(field.text) ? UNFILLED : expected);
}

const itemsOf = (parents: readonly Field[], key: string): Field[] =>
  parents.flatMap((parent) => parent.get(key).items);

function checkNames({ template, spec, containers }: PodView): Match[] {
  const labels = [
    ...[...containers, ...spec.get('volumes').items].map((each) => each.get('name')),
    ...['hostname', 'subdomain'].map((key) => spec.get(key)),
  ];
  const references = [
    ...['serviceAccountName', 'priorityClassName', 'runtimeClassName'].map((key) => spec.get(key)),
    ...itemsOf(containers, 'env').flatMap((each) =>
      ['secretKeyRef', 'configMapKeyRef'].map((key) => each.get('valueFrom', key, 'name')),
    ),
    ...itemsOf(containers, 'envFrom').flatMap((each) =>
      ['secretRef', 'configMapRef'].map((key) => each.get(key, 'name')),
    ),
  ];
  const sources = spec
    .get('volumes')
    .items.flatMap((volume) => [
      volume.get('persistentVolumeClaim', 'claimName'),
      volume.get('secret', 'secretName'),
      volume.get('configMap', 'name'),
    ]);
  const badLabels = [template.get('metadata', 'labels'), spec.get('nodeSelector')]
    .flatMap(invalidLabels)
    .filter(({ path }) => !SET_BY_OPERATOR.includes(String(path.at(-1))));
  return [
    ...labels.map((field) =>
      checkName(field, isDns1123Label, 'it takes at most 63 lower-case letters, digits and inner hyphens'),
    ),
    ...references.map((field) =>
      checkName(field, isDnsSubdomain, 'it takes lower-case letters, digits, and inner hyphens and dots'),
    ),
    ...itemsOf(containers, 'ports').map((port) =>
      checkName(
        port.get('name'),
        isPortName,
        "a port's name takes at most 15 lower-case letters, digits and inner hyphens",
      ),
    ),
    ...sources.map((field) => withDetail(field, PLACEHOLDER.test(field.text) && UNFILLED)),
    ...badLabels.map((field) =>
      withDetail(field, PLACEHOLDER.test(field.text) ? UNFILLED : 'it is not a valid label'),
    ),
  ];
}

const oneOf = (field: Field, ...allowed: string[]): Match =>
  withDetail(
    field,
    field.text !== '' && !allowed.includes(field.text) && `it must be ${joinLast(allowed, ' or ')}`,
  );

function checkToleration(toleration: Field): Match[] {
  const [operator, value] = [toleration.get('operator'), toleration.get('value')];
  const matchesAny = operator.text === 'Exists';
  return [
    oneOf(operator, 'Equal', 'Exists', 'Lt', 'Gt'),
    oneOf(toleration.get('effect'), 'NoSchedule', 'PreferNoSchedule', 'NoExecute'),
    withDetail(value, matchesAny && value.text !== '' && 'the operator Exists takes no value'),
    withDetail(
      operator,
      !matchesAny && toleration.get('key').text === '' && 'without a key, it must be Exists',
    ),
  ];
}

function nodeRequirements(spec: Field): Field[] {
  const affinity = spec.get('affinity', 'nodeAffinity');
  const terms = [
    ...affinity.get('requiredDuringSchedulingIgnoredDuringExecution', 'nodeSelectorTerms').items,
    ...affinity
      .get('preferredDuringSchedulingIgnoredDuringExecution')
      .items.map((each) => each.get('preference')),
  ];
  return itemsOf(terms, 'matchExpressions');
}

function checkImage(image: Field): Match {
  if (PLACEHOLDER.test(image.text)) return withDetail(image, UNFILLED);
  const [repository = ''] = image.text.slice(image.text.lastIndexOf('/') + 1).split(/[:@]/);
  if (/[A-Z]/.test(repository)) return withDetail(image, "an image's name has no capital letters");
  return image.if(image.text === '' || image.text !== image.text.trim());
}

function checkValues({ spec, containers, autoscaler }: PodView): Match[] {
  const ports = itemsOf(containers, 'ports');
  return [
    oneOf(spec.get('restartPolicy'), 'Always', 'OnFailure', 'Never'),
    oneOf(spec.get('dnsPolicy'), 'ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'),
    ...spec
      .get('volumes')
      .items.map((volume) =>
        withDetail(
          volume,
          volume.keys.filter((key) => key !== 'name').length > 1 && 'a volume takes one source',
        ),
      ),
    ...nodeRequirements(spec).map((each) =>
      oneOf(each.get('operator'), 'In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt'),
    ),
    ...spec.get('tolerations').items.flatMap(checkToleration),
    ...[...containers, ...autoscaler].map((container) =>
      oneOf(container.get('imagePullPolicy'), 'Always', 'IfNotPresent', 'Never'),
    ),
    ...ports.map((port) => oneOf(port.get('protocol'), 'TCP', 'UDP', 'SCTP')),
    ...ports
      .map((port) => port.get('containerPort'))
      .map((port) =>
        withDetail(port, (port.number < 1 || port.number > 65_535) && 'it must be from 1 to 65535'),
      ),
    ...containers
      .flatMap((container) => duplicates(container.get('ports').items, (port) => port.get('name').text))
      .map((port) => withDetail(port.get('name'), 'an earlier port has the same name')),
    ...itemsOf(containers, 'env').map((each) =>
      withDetail(
        each.get('valueFrom'),
        each.get('value').text !== '' &&
          each.get('valueFrom').isSet &&
          'a variable takes value or valueFrom, not both',
      ),
    ),
  ];
}

export const podRules: readonly Rule<PodView>[] = [
  ...podResourceRules,
  {
    id: 'pod-mount-volume',
    by: { pod: '1.1' },
    message: 'a mount names a volume that the Pod does not have',
    fix: "Add it to this Pod's volumes, or correct the name.",
    check({ spec, containers, addedVolumes, autoscaler }) {
      const volumes = new Set([
        ...spec.get('volumes').items.map((each) => each.get('name').text),
        ...addedVolumes,
      ]);
      return itemsOf([...containers, ...autoscaler], 'volumeMounts').map((mount) =>
        mount.get('name').ifNot((name) => volumes.has(name)),
      );
    },
  },
  {
    id: 'pod-name',
    by: { pod: '1.1' },
    message: 'no Pod can start with this name',
    fix: 'Correct it, or fill in the template before you apply it.',
    check: checkNames,
  },
  {
    id: 'pod-value',
    by: { pod: '1.1' },
    message: 'the API server refuses this value in a Pod',
    fix: 'Correct it.',
    check: checkValues,
  },
  {
    id: 'pod-image',
    by: { pod: '1.1' },
    message: 'a container has no image to run',
    fix: 'Give the name of an image.',
    check: ({ containers }) => containers.map((container) => checkImage(container.get('image'))),
  },
  {
    id: 'pod-probe',
    by: { pod: '1.1' },
    message: 'a probe needs exactly one of exec, httpGet, tcpSocket and grpc',
    fix: "Give the whole probe: it replaces the operator's, and is not merged with it.",
    check: ({ containers }) =>
      containers
        .flatMap((container) =>
          ['livenessProbe', 'readinessProbe', 'startupProbe'].flatMap(
            (key) => container.get(key).ifSet ?? [],
          ),
        )
        .filter(
          (probe) =>
            ['exec', 'httpGet', 'tcpSocket', 'grpc'].filter((key) => probe.get(key).isSet).length !== 1,
        ),
  },
];
