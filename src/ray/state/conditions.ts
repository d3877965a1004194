import type { Condition } from '../../model/objects.ts';

interface HasConditions {
  readonly status?: { readonly conditions?: readonly Condition[] };
}

export const conditionOf = (object: HasConditions, type: string): Condition | undefined =>
  object.status?.conditions?.find((condition) => condition.type === type);

export const isTrue = (object: HasConditions, type: string): boolean =>
  conditionOf(object, type)?.status === 'True';
