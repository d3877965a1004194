/** Saying what Volcano goes on reserving for a suspended object. The plugin never writes a PodGroup. */

import { clearReservation, describeReservation } from '../messages/volcano.ts';
import { refOf } from '../state/metadata.ts';
import { readErrorOf } from '../state/tree.ts';
import { reservingPodGroups } from '../state/volcano.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { requireReadable, waitOut } from './step.ts';

/** How long the operator's write to the PodGroup may take to show, once all else is done. */
const CLEARING_WAIT_MS = 1000;

export function reportReservation(plan: PlanBuilder): void {
  const { snapshot, input } = plan;
  const error = readErrorOf(snapshot, 'PodGroup');
  if (error?.permanent)
    return plan.note('note', `not checked for what Volcano still reserves: ${error.message}`);
  if (requireReadable(plan, 'PodGroup', error) !== 'done') return;
  for (const group of reservingPodGroups(snapshot)) {
    if (input.attempts.size > 0 && waitOut(plan, 'reservation', CLEARING_WAIT_MS) === 'waiting')
      plan.waitFor(refOf(group), 'the operator has not cleared its reservation');
    else plan.note('warning', [`${describeReservation(group)}. `, clearReservation(group)]);
  }
}
