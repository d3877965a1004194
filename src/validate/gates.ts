import type { KubeRayVersion } from '../model/validation.ts';
import { parseBoolean } from '../util/values.ts';
import { type Release, since } from './versions.ts';

/** Every feature gate of the operator, with the release from which it is beta, and so on by default. */
const GATES = {
  AsyncJobInfoQuery: undefined,
  GCSFaultToleranceActivePassiveHead: undefined,
  GCSFaultToleranceEmbeddedStorage: undefined,
  KubernetesWAS: undefined,
  NodeLabelDelivery: undefined,
  RayClusterHistoryServer: undefined,
  RayClusterMTLS: undefined,
  RayClusterNetworkPolicy: undefined,
  RayClusterStatusConditions: '1.3',
  RayCronJob: undefined,
  RayJobDeletionPolicy: '1.6',
  RayMultiHostIndexing: '1.6',
  RayNodeEventForwarder: undefined,
  RayServiceIncrementalUpgrade: '1.7',
  SidecarSubmitterRestart: undefined,
} as const satisfies Record<string, Release | undefined>;

export type Gate = keyof typeof GATES;

/** What is known of the operator that an object is meant for. */
export interface Operator {
  readonly version: KubeRayVersion;
  readonly gates: Readonly<Record<string, boolean>>;
}

/** Undefined if the gate is off by default and not stated, since the user may well have turned it on. */
export function isGateOn(gate: Gate, { version, gates }: Operator): boolean | undefined {
  const from = GATES[gate];
  const isBeta = from !== undefined && since(version, from);
  return gates[gate] ?? gates[isBeta ? 'AllBeta' : 'AllAlpha'] ?? (isBeta || undefined);
}

/**
 * Reads `--feature-gates` as the operator does.
 * @throws Error naming the entry that the operator would refuse.
 */
export function parseGates(text: string): Record<string, boolean> {
  const entries = text.split(',').filter((entry) => entry.trim() !== '');
  return Object.fromEntries(
    entries.map((entry) => {
      const [, gate = '', value = ''] = /^\s*([^=\s]*)\s*=?\s*(.*)$/s.exec(entry.trimEnd()) ?? [];
      if (!Object.hasOwn(GATES, gate) && gate !== 'AllAlpha' && gate !== 'AllBeta') {
        throw new Error(`KubeRay has no gate "${gate}"; it has ${Object.keys(GATES).join(', ')}`);
      }
      const isOn = parseBoolean(value);
      if (isOn === undefined) throw new Error(`write ${gate}=true or ${gate}=false`);
      return [gate, isOn];
    }),
  );
}
