/** `status`: the loop's view of each target, with no actions. */
import { Cache } from '../cache/cache.ts';
import { select } from '../cache/select.ts';
import { ANYTHING } from '../cache/store.ts';
import { Answerer } from '../engine/questions.ts';
import type { Api } from '../kube/api.ts';
import type { TargetSpec } from '../model/request.ts';
import type { TargetStatus } from '../model/results.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { hasFinished } from '../ray/state/suspension.ts';
import { isSnapshot, withDescendants } from '../ray/state/tree.ts';
import { spansNamespaces } from '../ray/targets.ts';
import { CancelScope } from '../util/cancellation.ts';
import { Notifier, sleep } from '../util/concurrency.ts';
import { askHeadsOf, statusWithVersion } from './target-status.ts';

export interface StatusResult {
  readonly statuses: readonly TargetStatus[];
  /** A message for each name that was not found, could not be read, or is ambiguous. */
  readonly unresolved: readonly string[];
  readonly warnings: readonly string[];
}

export interface StatusOptions {
  readonly watch: boolean;
  readonly interrupt: AbortSignal;
}

/** Changes that come this close together are shown as one. */
const DEBOUNCE_MS = 100;
/** Some findings come with time alone. */
const RECHECK_INTERVAL_MS = 15_000;

/**
 * A table asks no heads: that would make it as slow as the slowest of them. The exception is a named job that
 * has finished, so that no cleanup is advised for a cluster in use.
 */
const asksHeads = ({ names }: TargetSpec, snapshot: Snapshot): boolean =>
  names !== undefined && (names.length === 1 || withDescendants(snapshot).some(hasFinished));

/** Yields the status once; or, watching, again whenever it may have changed, until interrupted. */
export async function* watchStatus(
  api: Api,
  spec: TargetSpec,
  options: StatusOptions,
): AsyncGenerator<StatusResult> {
  const scope = new CancelScope(options.interrupt);
  const { signal } = scope;
  const cache = new Cache(api, {
    watch: options.watch,
    allNamespaces: spansNamespaces(spec),
    events: true,
  });
  const answerer = new Answerer(api, signal);
  const notifier = new Notifier();
  cache.store.listen([ANYTHING], notifier.notify);
  try {
    const selected = await select(cache, spec, { signal, prefetch: true });
    do {
      const { targets, unresolved, warnings } = selected();
      await cache.sync(targets, signal);
      const snapshots = targets.flatMap((target) => cache.observe(target).seen ?? []).filter(isSnapshot);
      const heads = await Promise.all(
        snapshots.map((each) => (asksHeads(spec, each) ? askHeadsOf(each, answerer) : undefined)),
      );
      const startedAt = performance.now();
      const now = api.now();
      const statuses = await Promise.all(
        snapshots.map((snapshot, index) =>
          statusWithVersion(snapshot, { now, heads: heads[index] }, answerer),
        ),
      );
      const diagnosisMs = performance.now() - startedAt;
      yield { statuses, unresolved: unresolved.map(({ message }) => message), warnings };
      if (!options.watch) return;
      await notifier.wait(RECHECK_INTERVAL_MS, signal);
      await sleep(DEBOUNCE_MS + 4 * diagnosisMs, signal);
    } while (!signal.aborted);
  } finally {
    scope.cancel();
    cache.close();
  }
}
