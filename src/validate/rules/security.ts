import type { Field } from '../field.ts';
import { isDns1123Label } from '../formats.ts';
import type { Rule } from '../rule.ts';
import type { ClusterView } from '../views.ts';
import { gateRule, rayVersionRule, reservedMounts } from './common.ts';

const TLS_ENV = ['RAY_USE_TLS', 'RAY_TLS_SERVER_CERT', 'RAY_TLS_SERVER_KEY', 'RAY_TLS_CA_CERT'];

/** For each networkPolicy mode, the rules that have no effect because it allows all their traffic. */
const INEFFECTIVE_RULES = new Map([
  ['DenyAllEgress', 'ingressRules'],
  ['DenyAllIngress', 'egressRules'],
]);

function tokenMode({ spec }: ClusterView): Field | undefined {
  return spec.get('authOptions', 'mode').ifEquals('token');
}

export function kubernetesAuth(cluster: ClusterView | undefined): Field | undefined {
  return cluster?.spec.get('authOptions', 'enableK8sTokenAuth').ifTrue;
}

/** The containers that the operator sets up for TLS; none while TLS is off. */
function tlsContainers({ spec, groups, autoscaler }: ClusterView): Field[] {
  if (!spec.get('tlsOptions', 'enabled').isTrue) return [];
  return [...groups.map(({ container }) => container), autoscaler];
}

export const securityRules: readonly Rule<ClusterView>[] = [
  rayVersionRule('auth-version', { reconciler: '1.5.1' }, 'token authentication', [2, 52], tokenMode),
  {
    id: 'k8s-auth-mode',
    by: { reconciler: '1.6' },
    message: 'Kubernetes token authentication needs the mode token',
    fix: 'Set authOptions.mode: token.',
    check: (cluster) => !tokenMode(cluster) && kubernetesAuth(cluster),
  },
  rayVersionRule(
    'k8s-auth-version',
    { reconciler: '1.6' },
    'Kubernetes token authentication',
    [2, 55],
    (cluster) => tokenMode(cluster) && kubernetesAuth(cluster),
  ),
  {
    id: 'k8s-auth-secret',
    by: { reconciler: '1.6' },
    message: 'Kubernetes token authentication takes no Secret',
    fix: 'Remove secretName or enableK8sTokenAuth.',
    check: (cluster) =>
      tokenMode(cluster) &&
      kubernetesAuth(cluster) &&
      cluster.spec.get('authOptions', 'secretName').ifNonEmpty,
  },
  gateRule({
    id: 'netpol-gate',
    by: { reconciler: '1.7' },
    gate: 'RayClusterNetworkPolicy',
    feature: 'networkPolicy',
    check: ({ spec }) => spec.get('networkPolicy').ifSet,
  }),
  {
    id: 'netpol-direction',
    by: { reconciler: '1.7' },
    message: 'network rules are given for a direction that the mode leaves open',
    fix: 'Remove them, or use the mode DenyAll.',
    check: ({ spec }) => {
      const policy = spec.get('networkPolicy');
      const key = INEFFECTIVE_RULES.get(policy.get('mode').text);
      const targets = [policy.get('head'), policy.get('worker'), ...policy.get('workerGroups').items];
      return key !== undefined && targets.map((target) => target.get(key).ifNonEmpty);
    },
  },
  {
    id: 'netpol-group-name',
    by: { reconciler: '1.7' },
    message: "under networkPolicy, a group's name must be a DNS-1123 label",
    fix: 'Use at most 63 lower-case letters, digits and inner hyphens.',
    check: ({ spec, workers }) =>
      spec.get('networkPolicy').isSet &&
      workers.map((group) => group.spec.get('groupName')).filter((name) => !isDns1123Label(name.text)),
  },
  {
    id: 'netpol-unknown-group',
    by: { reconciler: '1.7' },
    message: 'networkPolicy names a worker group that does not exist',
    fix: 'Use a groupName from workerGroupSpecs.',
    check: ({ spec, workers }) => {
      const names = new Set(workers.map((group) => group.spec.get('groupName').text));
      return spec
        .get('networkPolicy', 'workerGroups')
        .items.map((entry) => entry.get('groupName'))
        .filter((name) => !names.has(name.text));
    },
  },
  gateRule({
    id: 'tls-gate',
    by: { reconciler: '1.7' },
    gate: 'RayClusterMTLS',
    feature: 'tlsOptions',
    check: ({ spec }) => spec.get('tlsOptions').ifSet,
  }),
  {
    id: 'tls-cert-manager',
    by: { reconciler: '1.7' },
    severity: 'info',
    message: 'TLS needs cert-manager, which a manifest cannot show',
    fix: 'Check that cert-manager was installed before the operator started.',
    check: ({ spec }) => spec.get('tlsOptions', 'enabled').ifTrue,
  },
  {
    id: 'tls-reserved-env',
    by: { reconciler: '1.7' },
    message: 'a TLS variable is set that tlsOptions reserves',
    fix: `Leave ${TLS_ENV.join(', ')} to the operator.`,
    check: (cluster) => tlsContainers(cluster).flatMap((container) => container.get('env').named(...TLS_ENV)),
  },
  {
    id: 'tls-reserved-mount',
    by: { reconciler: '1.7' },
    message: 'a mount takes the name or path that tlsOptions reserves',
    fix: 'Leave the name ray-tls and the path /etc/ray/tls to the operator.',
    check: (cluster) =>
      tlsContainers(cluster).flatMap((container) => reservedMounts(container, 'ray-tls', '/etc/ray/tls')),
  },
];
