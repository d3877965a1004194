/** Messages that hold a command to run. Only `ui` spells one out, since it adds the user's connection flags. */
import type { RayKind } from './objects.ts';

export interface SuggestedCommand {
  /** Absent for a command that takes none, or has `-A` among its words. */
  readonly namespace?: string;
  /** The words after `kubectl`. */
  readonly args: readonly (string | { readonly kind: RayKind; readonly name: string })[];
}

export type Text = string | SuggestedCommand | readonly Text[];
