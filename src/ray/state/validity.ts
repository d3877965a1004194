import type { RayObject } from '../../model/objects.ts';
import type { KubeRayVersion, Violation } from '../../model/validation.ts';
import { validate } from '../../validate/index.ts';
import { NEWEST, RELEASES } from '../../validate/versions.ts';
import { isPastJob } from './jobs.ts';

/** Whether it matters which release the operator is. 1.8 accepts some specs that 1.7 and those before it reject. */
export const mayBeRejected = (object: RayObject): boolean =>
  [RELEASES[NEWEST], RELEASES['1.7']].some((version) => operatorRejections(object, version).length > 0);

/** The violations for which the operator ignores or fails an object that the API server has stored. */
export function operatorRejections(object: RayObject, version?: KubeRayVersion): Violation[] {
  // Its spec will not run again, and the cache keeps too little of it to check.
  if (isPastJob(object)) return [];
  const rejections = (skipSchema: boolean) =>
    validate(object, { version, live: true, onlyAdmission: true, skipSchema }).filter(
      ({ severity, enforcer }) => severity === 'error' && enforcer === 'reconciler',
    );
  // The schema adds no rejection. It only drops those that follow from a field of the wrong type.
  return rejections(true).length > 0 ? rejections(false) : [];
}
