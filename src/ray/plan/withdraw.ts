/** Under Kueue the record is written before the hold. A run that ends between the two takes it back. */
import type { Plan } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { isActive, liveWorkloads } from '../kueue.ts';
import { annotationOf } from '../meta.ts';
import { Annotation } from '../names.ts';
import { isCommitted } from '../suspension.ts';
import { patching } from './actions.ts';
import { Draft, type Situation } from './draft.ts';

/** Replaces a plan that ends the run, or any plan after it, while the run's own record stands alone. */
export function withdrawRecord(snapshot: Snapshot, situation: Situation, planned: Plan): Plan {
  const draft = new Draft(snapshot, situation);
  const { recordBefore, withdrawal = planned.verdict } = draft.state;
  const isHeldAtAll = isCommitted(snapshot) || liveWorkloads(snapshot).some((each) => !isActive(each));
  if (!withdrawal || recordBefore === undefined || draft.made('record').length === 0) return planned;
  if (isHeldAtAll && !draft.state.withdrawal) return planned;

  draft.state.withdrawal = withdrawal;
  const { object } = snapshot;
  if (!isHeldAtAll && (annotationOf(object, Annotation.suspension) ?? null) !== recordBefore) {
    const metadata = { annotations: { [Annotation.suspension]: recordBefore } };
    const attempt = draft.act(patching('forget', object, { metadata }, { variant: 'withdraw' }));
    if (!attempt) return draft.finish();
    draft.say(
      'warning',
      `its record stays, until the next resume or cleanup: ${attempt.message ?? 'it was written again'}`,
    );
  }
  draft.end(withdrawal.result === 'done' ? 'skipped' : withdrawal.result, withdrawal.message);
  return draft.finish();
}
