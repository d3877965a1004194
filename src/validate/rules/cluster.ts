import type { Rule } from '../rule.ts';
import type { ObjectView } from '../views.ts';
import { nameFormatRule, nameLengthRule } from './common.ts';

export const clusterRules: readonly Rule<ObjectView>[] = [
  nameLengthRule('cluster-name-length', { reconciler: '1.4', webhook: '1.5' }, 53),
  nameFormatRule('cluster-name-format', { reconciler: '1.4', webhook: '1.1' }),
  {
    id: 'cluster-suspend-conditions',
    by: { reconciler: '1.3' },
    message: 'RayClusterSuspending and RayClusterSuspended are both True',
    fix: 'Set one of them to False with kubectl edit --subresource=status.',
    check: ({ root }) => {
      const conditions = root.get('status', 'conditions');
      const isTrue = (type: string) =>
        conditions.items.some((each) => each.get('type').text === type && each.get('status').text === 'True');
      return conditions.if(isTrue('RayClusterSuspending') && isTrue('RayClusterSuspended'));
    },
  },
  {
    id: 'cluster-upgrade-type',
    by: { reconciler: '1.6', crd: '1.6' },
    message: 'the upgrade strategy is unknown',
    fix: 'Use Recreate or None.',
    check: ({ spec }) =>
      spec.get('upgradeStrategy', 'type').ifNot((type) => ['Recreate', 'None'].includes(type)),
  },
  {
    id: 'cluster-upgrade-owned',
    by: { reconciler: '1.6' },
    message: 'a cluster that a RayJob or RayService made has an upgrade strategy',
    fix: 'Remove upgradeStrategy, here and in the cluster spec of its owner.',
    check: ({ metadata, spec }) =>
      ['RayJob', 'RayService'].includes(metadata.get('labels', 'ray.io/originated-from-crd').text) &&
      spec.get('upgradeStrategy', 'type').ifSet,
  },
];
