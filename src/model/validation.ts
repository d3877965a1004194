export type Severity = 'error' | 'warning' | 'info';

/** A KubeRay release, as `[major, minor, patch]`. */
export type KubeRayVersion = readonly [number, number, number];

/**
 * Who would object: the operator's reconciler or webhook, the CRD, Kueue's webhook, or nobody. `pod` is
 * the API server, once the operator makes a Pod, a Job or a Service; `ray` is Ray, once the Pods run.
 */
export type Enforcer = 'reconciler' | 'webhook' | 'crd' | 'kueue' | 'advice' | 'pod' | 'ray';

export interface Violation {
  readonly id: string;
  readonly severity: Severity;
  readonly enforcer: Enforcer;
  readonly message: string;
  readonly fix: string;
  /** From the object's root to the offending key. */
  readonly path: readonly (string | number)[];
}

/** A release of Kueue, as `[major, minor, patch]`. */
export type KueueVersion = KubeRayVersion;
