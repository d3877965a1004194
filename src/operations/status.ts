/** `status`: the loop's view of each target, with no actions. */
import { Observer } from '../cache/cache.ts';
import { select, spansNamespaces } from '../cache/select.ts';
import { ANYTHING } from '../cache/store.ts';
import { Inquiries } from '../engine/questions.ts';
import type { Api } from '../kube/api.ts';
import type { Report } from '../model/report.ts';
import type { Invocation, Targets } from '../model/request.ts';
import { CancelScope } from '../util/cancellation.ts';
import { Notifier, sleep } from '../util/concurrency.ts';
import { askLeftoverHeads, reportFor } from './reports.ts';

export interface Status {
  readonly reports: readonly Report[];
  /** One line for each name that means no one object. */
  readonly missing: readonly string[];
  readonly warnings: readonly string[];
}

export interface StatusOptions extends Invocation {
  readonly watch: boolean;
  readonly interrupt: AbortSignal;
}

/** Changes that come this close together are shown as one. */
const GATHER = 100;
/** Some findings come with time alone. */
const RECHECK = 15_000;

/** Yields the status once; or, watching, again whenever it may have changed, until interrupted. */
export async function* statuses(api: Api, targets: Targets, options: StatusOptions): AsyncGenerator<Status> {
  const scope = new CancelScope(options.interrupt);
  const { signal } = scope;
  const observer = new Observer(api, {
    watch: options.watch,
    allNamespaces: spansNamespaces(targets),
    events: true,
  });
  const inquiries = new Inquiries(api, signal);
  const notifier = new Notifier();
  observer.store.listen([ANYTHING], notifier.notify);
  try {
    const selected = await select(observer, targets, { signal, prefetch: true });
    do {
      const { subjects, missing, warnings } = selected();
      await observer.settle(subjects, signal);
      const snapshots = subjects
        .flatMap((subject) => observer.observe(subject).seen ?? [])
        .filter((seen) => 'object' in seen);
      // A table asks no heads: that would make it as slow as the slowest of them.
      const heads = targets.names
        ? await Promise.all(snapshots.map((each) => askLeftoverHeads(each, inquiries)))
        : [];
      const startedAt = performance.now();
      const setting = { connectionArgs: options.connectionArgs, now: api.now() };
      const reports = await Promise.all(
        snapshots.map((snapshot, index) =>
          reportFor(snapshot, { ...setting, heads: heads[index] }, inquiries),
        ),
      );
      const cost = performance.now() - startedAt;
      yield { reports, missing: missing.map(({ message }) => message), warnings };
      if (!options.watch) return;
      await notifier.wait(RECHECK, signal);
      await sleep(GATHER + 4 * cost, signal);
    } while (!signal.aborted);
  } finally {
    scope.cancel();
    observer.close();
  }
}
