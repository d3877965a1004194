/** The planner: a pure function from a snapshot, the clock and the run so far, to what to do next. */
import type { Plan, PlanInput, StepResult } from '../../model/plan.ts';
import type { Orphans, Snapshot } from '../../model/snapshot.ts';
import { foreignRecords } from '../services/foreign-records.ts';
import { isSnapshot, readErrorOf } from '../state/tree.ts';
import { hasChangedAnything } from '../steps/actions.ts';
import { PlanBuilder } from '../steps/plan-builder.ts';
import { requireReadable, skip } from '../steps/step.ts';
import { planCleanup } from './cleanup.ts';
import { planEnforce } from './enforce.ts';
import { planKeep } from './keep.ts';
import { planOrphans } from './orphans.ts';
import { planResume } from './resume.ts';
import { planSuspend } from './suspend.ts';
import { withdrawRecord } from './withdraw.ts';

function planVerb(plan: PlanBuilder): StepResult {
  const { request, deselected, attempts } = plan.input;
  // Taking its label off spares a target, but a change that has begun is finished.
  if (deselected && !hasChangedAnything(attempts) && !plan.state.teardownBegun)
    return skip('it is no longer selected');
  switch (request.verb) {
    case 'suspend':
      return planSuspend(plan, request);
    case 'resume':
      return planResume(plan, request);
    case 'cleanup':
      return planCleanup(plan, request);
    case 'enforce':
      return planEnforce(plan);
    case 'keep':
      return planKeep(plan, request);
  }
}

export function makePlan(seen: Snapshot | Orphans, input: PlanInput): Plan {
  if (!isSnapshot(seen)) {
    const plan = new PlanBuilder(seen, input);
    return plan.build(input.request.verb === 'cleanup' ? planOrphans(plan, input.request) : 'done');
  }
  const plan = new PlanBuilder(seen, input);
  // While its own watch is down, the object may have been resumed or suspended unseen.
  const error = readErrorOf(seen, seen.object.kind);
  if (error) return plan.build(requireReadable(plan, seen.object.kind, error));
  const result = planVerb(plan);
  for (const { message } of foreignRecords(seen)) plan.note('warning', message);
  return withdrawRecord(seen, input, plan.build(result));
}
