import { adapterFor } from '../kinds/index.ts';
import { refOf } from '../meta.ts';
import { readRecord } from '../stored.ts';
import { specSuspends } from '../suspension.ts';
import { patching } from './actions.ts';
import type { Draft } from './draft.ts';
import { forgetting, operatorLeftSuspension, restoreServices } from './restore.ts';

/** A live operator leaves a suspension within two of its 2-second pauses. */
const OPERATOR_WAIT_MS = 6000;

/** Drops the record, in one patch with the spec fields that it kept. Returns whether there is none. */
export function forget(draft: Draft): boolean {
  const { object } = draft.snapshot;
  const metadata = forgetting(draft);
  if (!metadata) return true;
  const spec = adapterFor(object).undoes?.(draft);
  const variant = Object.keys(metadata.annotations ?? {}).join();
  if (draft.passes(true)) draft.insist(patching('forget', object, { metadata, spec }, { variant }));
  return false;
}

/** Until it has left the suspension, an operator may delete the Services that only the record can bring back. */
function recordIsStillNeeded({ snapshot }: Draft): boolean {
  const { object } = snapshot;
  const hasServices = object.kind === 'RayCluster' && Boolean(readRecord(object).value?.services.length);
  return hasServices && !operatorLeftSuspension(snapshot);
}

/** On an object that something else resumed: gives back what the suspension took, then drops the record. */
export function tidy(draft: Draft): void {
  const { snapshot } = draft;
  if (!draft.passes(restoreServices(draft) === 'restored')) return;
  if (!recordIsStillNeeded(draft)) return void forget(draft);
  if (specSuspends(snapshot.object)) return;
  if (draft.preview) return void forget(draft);
  if (draft.lasted('operator-leaves', OPERATOR_WAIT_MS))
    draft.say(
      'note',
      'its record stays, since the operator has not left the suspension; run cleanup again once it has',
    );
  else draft.wait(refOf(snapshot.object), 'the operator has not left the suspension yet');
}
