import type { Target } from '../cache/cache.ts';
import { TYPES } from '../cache/resources.ts';
import type { Enforcement } from '../model/plan.ts';
import { timestamp } from '../ray/state/metadata.ts';
import { Manager } from '../ray/state/names.ts';
import { withTimeout } from '../util/cancellation.ts';
import type { RunContext } from './loop.ts';

const REASONS = { suspend: 'SuspendRequested', resume: 'ResumeRequested' };
const EVENT_TIMEOUT_MS = 1000;
/** Nobody waits at a terminal for a pass, and the Event is how an owner learns what it did. */
const ENFORCED_EVENT_TIMEOUT_MS = 10_000;

/** Leaves a trace of a suspend or resume in `kubectl describe`. It is never waited for long, and never fails. */
export async function recordEvent(
  { api, request, answerer }: RunContext,
  { name, uid }: Target,
  enforcement: Enforcement | undefined,
): Promise<void> {
  const action = enforcement && !enforcement.isFinishing ? enforcement.action : request.verb;
  if (action !== 'suspend' && action !== 'resume') return;
  const why = request.verb === 'suspend' ? request.reason : enforcement?.why;
  const now = timestamp(api.now());
  const event = {
    metadata: { generateName: `${name.name}.` },
    involvedObject: { apiVersion: TYPES[name.kind].apiVersion, ...name, uid },
    type: 'Normal',
    reason: REASONS[action],
    message: `kubectl ray ${request.verb} by ${await answerer.answer({ about: 'user' })}${why ? `: ${why}` : ''}`,
    source: { component: Manager.plugin },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  const collection = { type: TYPES.Event, namespace: name.namespace };
  const timeoutMs = enforcement ? ENFORCED_EVENT_TIMEOUT_MS : EVENT_TIMEOUT_MS;
  await withTimeout(timeoutMs, undefined, (signal) => api.create(collection, event, { signal })).catch(
    () => {},
  );
}
