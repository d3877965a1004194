import type { Subject } from '../cache/cache.ts';
import { TYPES } from '../cache/resources.ts';
import type { Api } from '../kube/api.ts';
import type { Request } from '../model/request.ts';
import { timestamp } from '../ray/meta.ts';
import { Manager } from '../ray/names.ts';
import { withTimeout } from '../util/cancellation.ts';
import type { Inquiries } from './questions.ts';

const REASONS = { suspend: 'SuspendRequested', resume: 'ResumeRequested' };
const PATIENCE = 1000;

/** Leaves a trace of a suspend or resume in `kubectl describe`. It is never waited for long, and never fails. */
export async function recordEvent(
  api: Api,
  { name, uid }: Subject,
  request: Request,
  inquiries: Inquiries,
): Promise<void> {
  if (request.verb === 'cleanup') return;
  const reason = request.verb === 'suspend' && request.reason ? `: ${request.reason}` : '';
  const now = timestamp(api.now());
  const event = {
    metadata: { generateName: `${name.name}.` },
    involvedObject: { apiVersion: TYPES[name.kind].apiVersion, ...name, uid },
    type: 'Normal',
    reason: REASONS[request.verb],
    message: `kubectl ray ${request.verb} by ${await inquiries.user()}${reason}`,
    source: { component: Manager.plugin },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  const collection = { type: TYPES.Event, namespace: name.namespace };
  await withTimeout(PATIENCE, undefined, (signal) => api.create(collection, event, { signal })).catch(
    () => {},
  );
}
