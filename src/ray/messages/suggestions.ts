/** Commands that a message suggests. */
import type { KubeObject, RayObject } from '../../model/objects.ts';
import type { RayName } from '../../model/snapshot.ts';
import type { SuggestedCommand, Text } from '../../model/text.ts';
import { nameOf, refOf } from '../state/metadata.ts';

export const kubectl = (verb: string, object: KubeObject, ...args: string[]): SuggestedCommand => ({
  namespace: object.metadata.namespace,
  args: [verb, refOf(object), ...args],
});

export function kubectlRay(verb: string, target: RayObject | RayName, ...flags: string[]): SuggestedCommand {
  const { kind, namespace, name } = 'metadata' in target ? nameOf(target) : target;
  return { namespace, args: ['ray', verb, { kind, name }, ...flags] };
}

export const joinTexts = (texts: readonly Text[]): Text =>
  texts.map((text, index) => (index > 0 ? ['; ', text] : text));
