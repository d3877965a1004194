import type { Api } from '../kube/api.ts';
import type { RayObject } from '../model/objects.ts';
import type { ChangeReport } from '../model/report.ts';
import type { Request } from '../model/request.ts';
import { timestamp } from '../ray/meta.ts';
import { Manager } from '../ray/names.ts';
import { within } from './async.ts';
import { TYPES } from './resources.ts';

const REASONS = { suspend: 'SuspendRequested', resume: 'ResumeRequested' };
const PATIENCE = 1000;

/** Leaves a trace of a suspend or resume in `kubectl describe`. Best effort: it is never waited for long, and never fails. */
export async function recordEvent(
  api: Api,
  object: RayObject,
  request: Request,
  user: string,
  report: ChangeReport,
): Promise<void> {
  if (request.verb === 'cleanup') return;
  const { name, namespace, uid } = object.metadata;
  const reason = request.verb === 'suspend' && request.reason ? ` (${request.reason})` : '';
  const now = timestamp(Date.now());
  const event = {
    metadata: { generateName: `${name}.` },
    involvedObject: { apiVersion: TYPES[object.kind].apiVersion, kind: object.kind, namespace, name, uid },
    type: 'Normal',
    reason: REASONS[request.verb],
    message: `kubectl ray ${request.verb} by ${user}${reason}: ${report.result}, ${report.phase}`,
    source: { component: Manager.plugin },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await within(PATIENCE, undefined, (signal) =>
    api.create({ type: TYPES.Event, namespace }, event, { signal }),
  ).catch(() => {});
}
