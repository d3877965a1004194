import { parseGoDuration } from '../../util/duration.ts';
import type { Field } from '../field.ts';
import { parseInteger } from '../formats.ts';
import { type Check, type Rule, withDetail } from '../rule.ts';
import { since } from '../versions.ts';
import type { ObjectView } from '../views.ts';
import { whyNotAMap } from '../yaml/embedded.ts';
import { nameFormatRule, nameLengthRule, nonNegativeRule } from './common.ts';
import { queueLabel } from './kueue.ts';
import { kubernetesAuth } from './security.ts';

const INCREMENTAL = 'NewClusterWithIncrementalUpgrade';
const GATE = 'RayServiceIncrementalUpgrade';

function upgradeType({ spec }: ObjectView): Field {
  return spec.get('upgradeStrategy', 'type');
}

function upgradeOptions({ spec }: ObjectView): Field {
  return spec.get('upgradeStrategy', 'clusterUpgradeOptions');
}

function incrementalType(service: ObjectView): Field | undefined {
  return upgradeType(service).ifEquals(INCREMENTAL);
}

/** Checks one option of an incremental upgrade. */
function checkOption(key: string, isWrong: (value: Field, options: Field) => boolean): Check<ObjectView> {
  return (service) => {
    const options = incrementalType(service) && upgradeOptions(service).ifSet;
    return options?.get(key).if(isWrong(options.get(key), options));
  };
}

function isPercentage(value: number): boolean {
  return value >= 0 && value <= 100;
}

export const serviceRules: readonly Rule<ObjectView>[] = [
  nameLengthRule('service-name-length', { reconciler: '1.4', webhook: '1.7' }, 47),
  nameFormatRule('service-name-format', { reconciler: '1.4', webhook: '1.7' }),
  {
    id: 'service-init-timeout',
    by: { reconciler: '1.5', webhook: '1.7' },
    message: 'ray.io/initializing-timeout is not a positive duration',
    fix: 'Use a duration such as "30m" or "1h30m", or a number of seconds.',
    check: ({ metadata }) =>
      metadata
        .get('annotations', 'ray.io/initializing-timeout')
        .ifNonEmpty?.ifNot((text) => parseGoDuration(text) > 0 || parseInteger(text) > 0),
  },
  {
    id: 'service-head-name',
    by: { reconciler: '1.3' },
    message: "a RayService cannot name its clusters' head Service",
    fix: 'Remove the name: two clusters exist during an upgrade, and each needs its own.',
    check: ({ cluster }) => cluster?.head.spec.get('headService', 'metadata', 'name').ifNonEmpty,
  },
  {
    id: 'service-upgrade-type',
    by: { reconciler: '1.3' },
    message: 'the upgrade strategy is unknown',
    fix: `Use NewCluster, None or, from KubeRay 1.5, ${INCREMENTAL}.`,
    check: (service) => {
      const known = ['NewCluster', 'None', ...(since(service.version, '1.5') ? [INCREMENTAL] : [])];
      return upgradeType(service).ifNot((type) => known.includes(type));
    },
  },
  nonNegativeRule(
    'service-deletion-delay',
    { reconciler: '1.5', crd: '1.5' },
    'rayClusterDeletionDelaySeconds',
    ({ spec }) => [spec.get('rayClusterDeletionDelaySeconds')],
  ),
  {
    id: 'service-k8s-auth',
    by: { reconciler: '1.6' },
    message: 'a RayService cannot use Kubernetes token authentication',
    fix: 'Remove enableK8sTokenAuth.',
    check: ({ cluster }) => kubernetesAuth(cluster),
  },
  {
    id: 'service-idle-termination',
    by: { reconciler: '1.8' },
    message: 'a RayService cannot use idle termination',
    fix: 'Remove idleTerminationOptions.',
    check: ({ cluster }) => cluster?.spec.get('idleTerminationOptions').ifSet,
  },
  {
    id: 'service-serve-config',
    by: { advice: '1.1' },
    message: 'serveConfigV2 is not a YAML map, so the cluster will run and serve nothing',
    fix: 'Paste the output of serve build as a block.',
    check({ spec }) {
      const config = spec.get('serveConfigV2');
      return withDetail(
        config,
        config.text.trim() === '' ? 'it is missing or empty' : whyNotAMap(config.text),
      );
    },
  },
  {
    id: 'service-cluster-suspend',
    by: { advice: '1.1' },
    message: 'suspend in rayClusterConfig does not stop a service that is running',
    fix: 'Use spec.suspend, from KubeRay 1.7.',
    // Kueue sets this field itself, to hold a RayService back until it is admitted.
    check: ({ metadata, cluster }) => !queueLabel(metadata).isSet && cluster?.spec.get('suspend').ifTrue,
  },
  {
    id: 'incremental-gate',
    by: { advice: '1.5' },
    gate: [GATE, 'off'],
    message: `without the feature gate ${GATE}, this strategy turns upgrades off`,
    fix: `Run the operator with --feature-gates=${GATE}=true, or use NewCluster.`,
    check: incrementalType,
  },
  {
    id: 'incremental-autoscaler',
    by: { reconciler: '1.5' },
    gate: [GATE, 'on'],
    message: 'an incremental upgrade needs autoscaling',
    fix: 'Set enableInTreeAutoscaling: true in rayClusterConfig.',
    check: (service) => !service.cluster?.autoscaling && incrementalType(service),
  },
  {
    id: 'incremental-options',
    by: { reconciler: '1.5' },
    gate: [GATE, 'on'],
    message: 'an incremental upgrade needs clusterUpgradeOptions',
    fix: 'Add them, with stepSizePercent, intervalSeconds and a gateway.',
    check: (service) => !upgradeOptions(service).isSet && incrementalType(service),
  },
  {
    id: 'incremental-surge',
    by: { reconciler: '1.5' },
    gate: [GATE, 'on'],
    message: 'maxSurgePercent is not a percentage',
    fix: 'Use 0 to 100.',
    check: checkOption('maxSurgePercent', (surge) => !isPercentage(surge.numberOr(100))),
  },
  {
    id: 'incremental-step',
    by: { reconciler: '1.5' },
    gate: [GATE, 'on'],
    message: 'stepSizePercent is missing or not a percentage',
    fix: 'Use 0 to 100.',
    check: checkOption('stepSizePercent', (step) => !isPercentage(step.number)),
  },
  {
    id: 'incremental-step-surge',
    by: { reconciler: '1.7' },
    gate: [GATE, 'on'],
    message: 'stepSizePercent is greater than maxSurgePercent',
    fix: 'Take smaller steps, or allow more surge.',
    check: checkOption('stepSizePercent', (step, options) => {
      const surge = options.get('maxSurgePercent').numberOr(100);
      return isPercentage(step.number) && isPercentage(surge) && step.number > surge;
    }),
  },
  {
    id: 'incremental-interval',
    by: { reconciler: '1.5' },
    gate: [GATE, 'on'],
    message: 'intervalSeconds is missing or not positive',
    fix: 'Use 1 or more.',
    check: checkOption('intervalSeconds', (interval) => interval.numberOr(0) <= 0),
  },
  {
    id: 'incremental-gateway',
    by: { reconciler: '1.5' },
    until: '1.7',
    gate: [GATE, 'on'],
    message: 'an incremental upgrade needs a gateway class',
    fix: 'Set gatewayClassName.',
    check: checkOption('gatewayClassName', ({ text }) => text === ''),
  },
  {
    id: 'incremental-gateway-choice',
    by: { crd: '1.8' },
    message: 'clusterUpgradeOptions needs exactly one of gatewayRef and gatewayClassName',
    fix: 'Use gatewayRef for an existing Gateway, or gatewayClassName to have one made.',
    check: (service) => {
      const options = upgradeOptions(service);
      const hasClass = options.get('gatewayClassName').text !== '';
      return options.get('gatewayRef').isSet === hasClass && options.ifSet;
    },
  },
];
