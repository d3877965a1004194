import type { FindingContext, FindingId } from '../../model/findings.ts';
import type { Pod } from '../../model/objects.ts';
import type { RawFinding } from '../../model/results.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Text } from '../../model/text.ts';
import type { Severity } from '../../model/validation.ts';
import { plural, shortened } from '../../util/format.ts';
import { refOf } from '../state/metadata.ts';
import { headOf } from '../state/pods.ts';
import { rayPods } from '../state/tree.ts';

/** Looks at one Ray object, not at those below it. */
export type Detector = (snapshot: Snapshot, context: FindingContext) => RawFinding[];

export const finding = (id: FindingId, severity: Severity, message: string, fix: Text): RawFinding => ({
  id,
  severity,
  message: shortened(message),
  fix,
});

/** The Pods that share one finding. */
export const whichPods = ([first, ...others]: readonly [Pod, ...Pod[]]): string =>
  others.length > 0 ? `${plural(others.length + 1, 'Pod')}, such as ${refOf(first)}` : refOf(first);

const RANK: Record<Severity, number> = { error: 0, warning: 1, info: 2 };

/** The gravest first. */
export const bySeverity = (a: RawFinding, b: RawFinding): number => RANK[a.severity] - RANK[b.severity];

/** How long something may take before it needs attention. Until then it is only `info`. */
export const SETTLING_MS = 60_000;

export const warnAfterSettling = (ageMs: number): Severity => (ageMs < SETTLING_MS ? 'info' : 'warning');

export const CHECK_OPERATOR =
  'Check that the KubeRay operator is running, and that it watches this namespace.';
export const MEND_THE_CAUSE = 'Mend the cause that it names; the operator tries again by itself.';

/** For an object whose stored status says that it is up. */
export function staleIfNoHead(snapshot: Snapshot, stored: string): RawFinding[] {
  const message = `the stored status says ${stored}, but there is no head Pod`;
  // The operator leaves the old state in place until the last Pod has gone.
  const isStopping = snapshot.traits.statusShowsSuspension(snapshot.object) && rayPods(snapshot).length > 0;
  return headOf(rayPods(snapshot)) || isStopping
    ? []
    : [finding('stale-status', 'warning', message, CHECK_OPERATOR)];
}
