import type { Answerer } from '../engine/questions.ts';
import type { FindingContext } from '../model/findings.ts';
import type { Attempts } from '../model/plan.ts';
import type { TargetStatus } from '../model/results.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { isUnsettled } from '../ray/phase.ts';
import { mayBeRejected } from '../ray/state/validity.ts';
import { statusOf } from '../ray/status.ts';

/** The operator's version costs a large read, so it is asked for only if some release would find a fault. */
export async function statusWithVersion(
  snapshot: Snapshot,
  context: FindingContext,
  answerer: Answerer,
  attempts?: Attempts,
): Promise<TargetStatus> {
  const status = statusOf(snapshot, context, attempts);
  const isInDoubt =
    status.findings.some(({ id }) => id === 'invalid-spec') ||
    (isUnsettled(snapshot) && mayBeRejected(snapshot.object));
  const version = isInDoubt && (await answerer.answer({ about: 'version' }));
  return version ? statusOf(snapshot, { ...context, version }, attempts) : status;
}
