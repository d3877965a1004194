import type { RayObject } from '../../model/objects.ts';
import type { KubeRayVersion, Violation } from '../../model/validation.ts';
import { validate } from '../../validate/index.ts';

/** The violations for which the operator ignores or fails an object that the API server has stored. */
export const operatorRejections = (object: RayObject, version?: KubeRayVersion): Violation[] =>
  validate(object, { version, live: true, onlyAdmission: true }).filter(
    ({ severity, enforcer }) => severity === 'error' && enforcer === 'reconciler',
  );
