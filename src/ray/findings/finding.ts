import type { HeadAnswer } from '../../model/plan.ts';
import type { Finding } from '../../model/report.ts';
import type { Invocation } from '../../model/request.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { KubeRayVersion, Severity } from '../../model/validation.ts';

/** Every id that `status` can report. Scripts match on them, and docs/findings.md explains each. */
export const FINDING_IDS = [
  'image-pull',
  'init-container-failed',
  'container-crash',
  'container-config',
  'out-of-memory',
  'unschedulable',
  'scheduling-gate',
  'pod-failed',
  'pod-not-ready',
  'pod-terminating',
  'create-failed',
  'operator-warning',
  'child-suspended',
  'invalid-spec',
  'managed-elsewhere',
  'operator-silent',
  'stale-status',
  'status-disagrees',
  'job-failed',
  'kueue-pending',
  'kueue-inadmissible',
  'admission-check',
  'scale-up-pending',
  'quota-held',
  'finished-running',
  'leftover-services',
  'load-balancer-kept',
  'load-balancer-releasing',
  'load-balancer-pending',
  'head-only',
  'stuck-deleting',
  'service-released',
  'stale-record',
  'unreadable-record',
  'foreign-record',
  'partial',
] as const;

export type FindingId = (typeof FINDING_IDS)[number];

export interface Setting extends Invocation {
  readonly now: number;
  /** The release that the cluster's CRDs show, if that was asked for. */
  readonly version?: KubeRayVersion;
  /** By the cluster's UID, what its head says of its jobs, if it was asked. */
  readonly heads?: ReadonlyMap<string, HeadAnswer>;
}

/** Looks at one Ray object, not at those below it. */
export type Detector = (snapshot: Snapshot, setting: Setting) => Finding[];

export const finding = (id: FindingId, severity: Severity, message: string, fix: string): Finding => ({
  id,
  severity,
  message,
  fix,
});

/** How long something may take before it needs attention. Until then it is only `info`. */
export const SETTLING = 60_000;

export const warnAfterSettling = (age: number): Severity => (age < SETTLING ? 'info' : 'warning');
