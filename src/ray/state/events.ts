/** Reading Events. */
import type { Event, KubeObject } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { withDescendants } from './tree.ts';

export const seenAt = (event: Event): number =>
  Date.parse(
    event.series?.lastObservedTime ??
      event.lastTimestamp ??
      event.eventTime ??
      event.metadata.creationTimestamp,
  );

export const firstSeenAt = (event: Event): number =>
  Date.parse(event.firstTimestamp ?? event.eventTime ?? event.metadata.creationTimestamp);

/** Its controller tries again at once, with the newer object. */
const isConflict = ({ message = '' }: Event): boolean => message.includes('the object has been modified');

/** The warnings about an object, the latest first. */
export const warningsAbout = ({ events }: Snapshot, object: KubeObject): Event[] =>
  events
    .filter(
      (event) =>
        event.type === 'Warning' && event.involvedObject.uid === object.metadata.uid && !isConflict(event),
    )
    .toSorted((a, b) => seenAt(b) - seenAt(a));

/** What Cluster Autoscaler and Karpenter say of a Pod once they have asked for a node for it. */
export const NODE_COMING = ['TriggeredScaleUp', 'Nominated'];

/** `REASON: MESSAGE` of the latest warning about an object anywhere in the tree. */
export function lastWarningAbout(snapshot: Snapshot, object: KubeObject): string | undefined {
  const [event] = withDescendants(snapshot).flatMap((member) => warningsAbout(member, object));
  return event && [event.reason, event.message].filter(Boolean).join(': ');
}
