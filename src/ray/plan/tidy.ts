import { adapterFor } from '../kinds/index.ts';
import { patching } from './actions.ts';
import type { Draft } from './draft.ts';
import { forgetting, restoreServices } from './restore.ts';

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

/** On an object that something else resumed: gives back what the suspension took, then drops the record. */
export function tidy(draft: Draft): void {
  if (draft.passes(restoreServices(draft) === 'restored')) forget(draft);
}
