export type Severity = 'error' | 'warning' | 'info';

/** A KubeRay release, as `[major, minor, patch]`. */
export type KubeRayVersion = readonly [number, number, number];

/** Who would object: the operator's reconciler or webhook, the CRD, Kueue's webhook, or nobody. */
export type Enforcer = 'reconciler' | 'webhook' | 'crd' | 'kueue' | 'advice';

export interface Violation {
  readonly id: string;
  readonly severity: Severity;
  readonly enforcer: Enforcer;
  readonly message: string;
  readonly fix: string;
  /** From the object's root to the offending key. */
  readonly path: readonly (string | number)[];
}
