/** Turning the end of a loop into what the user is told. */
import type { Action } from '../model/plan.ts';
import type { ActionReport, ChangeReport, Holdings, Pending, Report, Result } from '../model/report.ts';
import type { Orphans, Snapshot } from '../model/snapshot.ts';
import { isSubstantive } from '../ray/plan/actions.ts';
import { allPods, allServices, freeable } from '../ray/tree.ts';
import { some, WAITING_FOR } from '../words.ts';
import type { Look } from './loop.ts';

export const NOTHING: Holdings = { gpus: 0, loadBalancers: 0 };

export const heldIn = (seen: Snapshot | Orphans | undefined): Holdings =>
  !seen
    ? NOTHING
    : 'object' in seen
      ? freeable(allPods(seen), allServices(seen))
      : freeable(seen.pods, seen.services);

/** What could not be read, which the report gives as null, is not counted as freed. */
export function freedBetween(before: Holdings, after: Holdings, report: Report): Holdings {
  const drop = (key: keyof Holdings) => (report[key] === null ? 0 : Math.max(0, before[key] - after[key]));
  return { gpus: drop('gpus'), loadBalancers: drop('loadBalancers') };
}

/** What a preview would free. What the operator deletes for a job or service is freed with the commit. */
export function wouldFree({ seen, plan }: Look): Holdings {
  const actions = plan?.actions ?? [];
  const total = (key: keyof Holdings) => actions.reduce((count, { frees }) => count + (frees?.[key] ?? 0), 0);
  const commits = actions.some(
    ({ verb, name }) =>
      verb === 'deactivate' ||
      (verb === 'suspend' && seen && 'object' in seen && name === seen.object.metadata.name),
  );
  const kind = seen && 'object' in seen ? seen.object.kind : undefined;
  if (commits && kind === 'RayService') return heldIn(seen);
  return {
    gpus: commits && kind === 'RayJob' ? heldIn(seen).gpus : total('gpus'),
    loadBalancers: total('loadBalancers'),
  };
}

export interface Ending {
  readonly actions: readonly Action[];
  readonly pending: readonly Pending[];
  readonly warnings: readonly string[];
  readonly freed: Holdings;
  /** Set if the run was cut short. */
  readonly cut?: { readonly result: 'timed-out' | 'failed'; readonly message: string };
}

function actionReport({ verb, kind, name, why, frees }: Action): ActionReport {
  const freesAny = frees !== undefined && frees.gpus + frees.loadBalancers > 0;
  return { verb, kind, name, ...(why && { why }), ...(freesAny && { frees }) };
}

const waitingFor = (pending: readonly Pending[]): string =>
  pending.length > 0 ? WAITING_FOR + some(pending.map(({ object, why }) => `${object} (${why})`)) : '';

function resultOf({ plan }: Look, { actions, pending, cut }: Ending): { result: Result; message?: string } {
  const done = actions.length > 0 ? 'changed' : 'unchanged';
  if (plan?.verdict) {
    const { result, message } = plan.verdict;
    if (result === 'done') return { result: done, message };
    // A stuck child's finalizers are a job of their own, which is done whatever becomes of the rest.
    const changes = actions.filter(isSubstantive);
    if (
      result === 'skipped' &&
      changes.length > 0 &&
      changes.every(({ verb }) => verb === 'remove-finalizers')
    )
      return { result: 'changed', message };
    const isPartWay = result !== 'failed' && changes.length > 0;
    return isPartWay ? { result: 'failed', message: `stopped part-way: ${message}` } : { result, message };
  }
  const failures = plan?.failures ?? [];
  if (cut)
    return { result: cut.result, message: [cut.message, ...failures].join('; ') + waitingFor(pending) };
  return failures.length > 0 ? { result: 'failed', message: failures.join('; ') } : { result: done };
}

export function changeReport(report: Report, look: Look, ending: Ending): ChangeReport {
  const { result, message = report.message } = resultOf(look, ending);
  const { kind, namespace, name, createdAt, ...rest } = report;
  const { pending, warnings, freed } = ending;
  const actions = ending.actions.map(actionReport);
  return { kind, namespace, name, createdAt, result, actions, ...rest, message, freed, pending, warnings };
}
