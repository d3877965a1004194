import type { Answerer } from '../engine/questions.ts';
import type { FindingContext } from '../model/findings.ts';
import type { HeadAnswers } from '../model/head.ts';
import type { Attempts } from '../model/plan.ts';
import type { TargetStatus } from '../model/results.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { dashboardOf } from '../ray/activity/dashboard.ts';
import { clustersOf } from '../ray/state/tree.ts';
import { statusOf } from '../ray/status.ts';

/** The operator's version costs a large read, so it is asked for only if the newest rules find a fault. */
export async function statusWithVersion(
  snapshot: Snapshot,
  context: FindingContext,
  answerer: Answerer,
  attempts?: Attempts,
): Promise<TargetStatus> {
  const status = statusOf(snapshot, context, attempts);
  const version =
    status.findings.some(({ id }) => id === 'invalid-spec') && (await answerer.answer({ about: 'version' }));
  return version ? statusOf(snapshot, { ...context, version }, attempts) : status;
}

/** Asks the heads of the object's clusters side by side. */
export async function askHeadsOf(snapshot: Snapshot, answerer: Answerer): Promise<HeadAnswers> {
  const asked = clustersOf(snapshot).flatMap((cluster) => {
    const dashboard = dashboardOf(cluster);
    const question = dashboard && ({ about: 'head', dashboard, ignore: [], demands: true } as const);
    return question
      ? answerer.answer(question).then((answer) => [cluster.object.metadata.uid, answer] as const)
      : [];
  });
  return new Map(await Promise.all(asked));
}
