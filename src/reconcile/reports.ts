import type { Attempts } from '../model/plan.ts';
import type { Report } from '../model/report.ts';
import type { Invocation } from '../model/request.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { reportOn } from '../ray/report.ts';
import type { Inquiries } from './inquiries.ts';

/** The operator's version costs a large read, so it is asked for only if the newest rules find a fault. */
export async function reportFor(
  snapshot: Snapshot,
  { connectionArgs }: Invocation,
  inquiries: Inquiries,
  attempts?: Attempts,
): Promise<Report> {
  const setting = { connectionArgs, now: Date.now() };
  const report = reportOn(snapshot, setting, attempts);
  const version = report.findings.some(({ id }) => id === 'invalid-spec') && (await inquiries.version());
  return version ? reportOn(snapshot, { ...setting, version }, attempts) : report;
}
