import type { Attempt } from '../../model/plan.ts';
import { abbreviateList } from '../../util/format.ts';

/** Explains a write that the API server accepted but stored differently, which only admission can cause. */
export function whyOverridden(attempt: Attempt | undefined): string | undefined {
  if (!attempt?.overridden?.length) return undefined;
  return `the API server accepted the write but did not store ${abbreviateList(attempt.overridden)} as sent, so a mutating webhook or admission policy changed it`;
}
