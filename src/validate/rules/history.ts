import type { Field } from '../field.ts';
import type { Rule } from '../rule.ts';
import type { ClusterView } from '../views.ts';
import { gateRule } from './common.ts';

const RESERVED_ENV = [
  'POD_IP',
  'FQ_RAY_IP',
  'RAY_CLUSTER_NAME',
  'RAY_CLUSTER_NAMESPACE',
  'RAY_ROLE',
  'OWNER_KIND',
  'OWNER_NAME',
  'EVENTS_PORT',
];

function collector({ spec }: ClusterView): Field {
  return spec.get('historyServerOptions', 'collectorOptions');
}

/** If the collector has several variables of one name, the operator reads the last. */
function variable(env: Field, name: string): Field | undefined {
  return env.named(name).at(-1);
}

function literalValue(env: Field, name: string): string {
  return variable(env, name)?.get('value').text ?? '';
}

/** The variables that the storage backend needs: one out of each list. */
function requiredVariables(env: Field): string[][] {
  switch (literalValue(env, 'STORAGE_BACKEND').toUpperCase()) {
    case 'GCS':
      return [['GCS_BUCKET']];
    case 'S3':
      return [['S3_REGION']];
    case 'ALIYUNOSS':
      return [['OSS_BUCKET'], ['OSS_ENDPOINT'], ['OSS_REGION']];
    case 'AZUREBLOB': {
      const mode = literalValue(env, 'AZURE_STORAGE_AUTH_MODE').trim().toLowerCase();
      if (mode === 'connection_string') return [['AZURE_STORAGE_CONNECTION_STRING']];
      if (mode === 'workload_identity' || mode === 'default') return [['AZURE_STORAGE_ACCOUNT_URL']];
      return [['AZURE_STORAGE_CONNECTION_STRING', 'AZURE_STORAGE_ACCOUNT_URL']];
    }
    default:
      return [];
  }
}

export const historyRules: readonly Rule<ClusterView>[] = [
  gateRule({
    id: 'history-gate',
    by: { reconciler: '1.7' },
    gate: 'RayClusterHistoryServer',
    feature: 'historyServerOptions',
    check: ({ spec }) => spec.get('historyServerOptions').ifSet,
  }),
  {
    id: 'history-collector',
    by: { reconciler: '1.7' },
    message: 'the history server has no collector',
    fix: 'Add collectorOptions, or remove historyServerOptions.',
    check: (cluster) => !collector(cluster).isSet && cluster.spec.get('historyServerOptions').ifSet,
  },
  {
    id: 'history-collector-image',
    by: { reconciler: '1.7' },
    until: '1.7',
    message: 'the history collector has no image',
    fix: 'Set collectorOptions.image.',
    check: (cluster) => collector(cluster).ifSet?.get('image').ifNoText,
  },
  {
    id: 'history-reserved-env',
    by: { reconciler: '1.7' },
    message: 'the history collector sets a variable that the operator reserves',
    fix: `Leave ${RESERVED_ENV.join(', ')} to the operator.`,
    check: (cluster) =>
      collector(cluster)
        .get('env')
        .named(...RESERVED_ENV),
  },
  {
    id: 'history-backend',
    by: { reconciler: '1.7' },
    message: 'the history collector has no storage backend',
    fix: 'Give STORAGE_BACKEND a literal value in its env; valueFrom does not count.',
    check: (cluster) => {
      const env = collector(cluster).get('env');
      const missing = collector(cluster).isSet && literalValue(env, 'STORAGE_BACKEND') === '';
      return missing && (variable(env, 'STORAGE_BACKEND') ?? env);
    },
  },
  {
    id: 'history-backend-env',
    by: { reconciler: '1.7' },
    message: "the history collector's backend lacks a setting",
    fix: 'Add the variable to collectorOptions.env.',
    check: (cluster) => {
      const env = collector(cluster).get('env');
      const isGiven = (name: string) =>
        literalValue(env, name) !== '' || variable(env, name)?.get('valueFrom').isSet;
      return requiredVariables(env).map(
        (choices) => !choices.some(isGiven) && { at: env, detail: choices.join(' or ') },
      );
    },
  },
  {
    id: 'history-container',
    by: { reconciler: '1.7' },
    message: 'a container has the name ray-history-collector, which the history server reserves',
    fix: 'Rename or remove it; the operator adds the collector.',
    check: ({ spec, groups }) =>
      spec.get('historyServerOptions').isSet &&
      groups.flatMap(({ pod }) => pod.get('containers').named('ray-history-collector')),
  },
];
