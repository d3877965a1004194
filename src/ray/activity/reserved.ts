/** How much of a resource Ray has set aside for work. It says nothing of how hard a device is working. */
import type { HeadAnswer } from '../../model/head.ts';
import { sum } from '../../util/values.ts';

/**
 * Undefined if the head did not tell all. What runs inside a placement group asks for resources under other
 * names, and so is not counted twice.
 */
export function reservedIn(
  { actors, placementGroups, runningTasks }: HeadAnswer,
  resource: string,
): number | undefined {
  if (!runningTasks || [actors, placementGroups, runningTasks].some(({ problem }) => problem))
    return undefined;
  const amounts = [
    ...actors.rows.filter(({ isPlaced }) => isPlaced).map(({ resources }) => resources),
    ...placementGroups.rows.filter(({ awaitsNodes }) => !awaitsNodes).flatMap(({ bundles }) => bundles),
    ...runningTasks.rows.map(({ resources }) => resources),
  ];
  return Number(sum(amounts.map((each) => each[resource] ?? 0)).toFixed(4));
}
