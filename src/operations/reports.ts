import type { Inquiries } from '../engine/questions.ts';
import type { Attempts } from '../model/plan.ts';
import type { Report } from '../model/report.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Setting } from '../ray/findings/finding.ts';
import { headQuestion, runningHead } from '../ray/head.ts';
import { jobHasFinished } from '../ray/jobs.ts';
import { reportOn } from '../ray/report.ts';
import { clustersOf, family } from '../ray/tree.ts';

/** The operator's version costs a large read, so it is asked for only if the newest rules find a fault. */
export async function reportFor(
  snapshot: Snapshot,
  setting: Setting,
  inquiries: Inquiries,
  attempts?: Attempts,
): Promise<Report> {
  const report = reportOn(snapshot, setting, attempts);
  const version = report.findings.some(({ id }) => id === 'invalid-spec') && (await inquiries.version());
  return version ? reportOn(snapshot, { ...setting, version }, attempts) : report;
}

/** Asks the heads that finished jobs left running, so that no cleanup is advised for a cluster in use. */
export async function askLeftoverHeads(snapshot: Snapshot, inquiries: Inquiries): Promise<Setting['heads']> {
  const finished = family(snapshot).filter(
    ({ object }) => object.kind === 'RayJob' && jobHasFinished(object),
  );
  const asked = finished.flatMap(clustersOf).flatMap(({ object, pods }) => {
    const head = runningHead(pods);
    return head
      ? inquiries.askHead(headQuestion(head)).then((answer) => [object.metadata.uid, answer] as const)
      : [];
  });
  return new Map(await Promise.all(asked));
}
