import type { RayObject } from '../../model/objects.ts';
import { annotationOf } from './metadata.ts';
import { Annotation } from './names.ts';

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/i;

/** Why selections must leave the object alone, if they must. A time that cannot be read also keeps it. */
export function whyKept(object: RayObject, now: number): string | undefined {
  const until = annotationOf(object, Annotation.keepUntil)?.trim();
  if (until === undefined) return undefined;
  const time = RFC_3339.test(until) ? Date.parse(until) : NaN;
  if (Number.isNaN(time))
    return `${Annotation.keepUntil} is "${until}", not a time such as 2030-01-31T18:00:00Z`;
  return time > now ? `kept until ${until} by ${Annotation.keepUntil}` : undefined;
}
