/** The planner: a pure function from what was observed, and the clock, to what to do next. */
import type { Plan } from '../../model/plan.ts';
import type { Orphans, Snapshot } from '../../model/snapshot.ts';
import { foreignRecords } from '../foreign-records.ts';
import { gapIn } from '../tree.ts';
import { isSubstantive } from './actions.ts';
import { planCleanup } from './cleanup.ts';
import { Draft, type Situation } from './draft.ts';
import { planOrphans } from './orphans.ts';
import { planResume } from './resume.ts';
import { planSuspend } from './suspend.ts';
import { withdrawRecord } from './withdraw.ts';

export function plan(seen: Snapshot | Orphans, situation: Situation): Plan {
  const { request } = situation;
  if ('owner' in seen) {
    const draft = new Draft(seen, situation);
    if (request.verb === 'cleanup') planOrphans(draft, request);
    return draft.finish();
  }
  const draft = new Draft(seen, situation);
  // While its own watch is down, the object may have been resumed or suspended unseen.
  if (!draft.sees(seen.object.kind, gapIn(seen, seen.object.kind))) return draft.finish();
  const { deselected, attempts } = situation.memory;
  const begun = [...attempts.values()].some(
    ({ action, outcome }) => outcome === 'done' && isSubstantive(action),
  );
  // Taking its label off spares a target, but a change that has begun is finished.
  if (deselected && !begun && !draft.state.teardownBegun) draft.end('skipped', 'it is no longer selected');
  else if (request.verb === 'suspend') planSuspend(draft, request);
  else if (request.verb === 'resume') planResume(draft, request);
  else planCleanup(draft, request);
  for (const { message } of foreignRecords(seen)) draft.say('warning', message);
  return withdrawRecord(seen, situation, draft.finish());
}
