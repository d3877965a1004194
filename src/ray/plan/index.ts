/** The planner: a pure function from what was observed, and the clock, to what to do next. */
import type { Plan } from '../../model/plan.ts';
import type { Orphans, Snapshot } from '../../model/snapshot.ts';
import { gapIn } from '../tree.ts';
import { planCleanup } from './cleanup.ts';
import { Draft, type Situation } from './draft.ts';
import { planOrphans } from './orphans.ts';
import { planResume } from './resume.ts';
import { planSuspend } from './suspend.ts';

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
  if (request.verb === 'suspend') planSuspend(draft, request);
  else if (request.verb === 'resume') planResume(draft, request);
  else planCleanup(draft, request);
  return draft.finish();
}
