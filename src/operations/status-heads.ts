/** Asking heads for `status`. */
import type { Answerer } from '../engine/questions.ts';
import type { HeadAnswer } from '../model/head.ts';
import type { TargetSpec } from '../model/request.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { dashboardOf } from '../ray/activity/dashboard.ts';
import { hasFinished } from '../ray/state/suspension.ts';
import { clustersOf, withDescendants } from '../ray/state/tree.ts';

/** While watching, a head is asked no more often than this. */
const ASK_INTERVAL_MS = 10_000;

/**
 * A table asks no heads: that would make it as slow as the slowest of them. The exception is a named job that
 * has finished, so that no cleanup is advised for a cluster in use.
 */
export const asksHeads = ({ names }: TargetSpec, snapshot: Snapshot): boolean =>
  names !== undefined && (names.length === 1 || withDescendants(snapshot).some(hasFinished));

/** The latest answers of the named targets' heads. They are all in one namespace. */
export class StatusHeads {
  readonly answers = new Map<string, HeadAnswer>();
  private readonly nextAskAt = new Map<string, number>();

  constructor(private readonly answerer: Answerer) {}

  /** Asks, side by side, the heads that are due. Resolves to whether there were any. */
  async refresh(snapshots: readonly Snapshot[]): Promise<boolean> {
    const due = snapshots
      .flatMap(clustersOf)
      .flatMap((cluster) => dashboardOf(cluster) ?? [])
      .filter(({ pod }) => (this.nextAskAt.get(pod) ?? 0) <= Date.now());
    await Promise.all(
      due.map(async (dashboard) => {
        this.nextAskAt.set(dashboard.pod, Infinity);
        this.answers.set(
          dashboard.pod,
          await this.answerer.answer({ about: 'head', dashboard, ignore: [], demands: true }),
        );
        this.nextAskAt.set(dashboard.pod, Date.now() + ASK_INTERVAL_MS);
      }),
    );
    return due.length > 0;
  }
}
