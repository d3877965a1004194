import type { Violation } from '../model/validation.ts';
import type { Path } from './field.ts';

/** These say only that something is wrong with a field; a rule about that field says what. */
const GENERIC = new Set(['field-required', 'field-value', 'metadata-format']);

function keyOf(path: Path): string {
  return JSON.stringify(path);
}

function pathsOf(violations: readonly Violation[], test: (violation: Violation) => boolean): Set<string> {
  return new Set(violations.filter(test).map(({ path }) => keyOf(path)));
}

/** Drops the violations that only follow from another, so that one mistake is reported once. */
export function withoutEchoes(violations: Violation[]): Violation[] {
  if (violations.length < 2) return violations;
  const mistyped = pathsOf(violations, ({ id }) => id === 'field-type');
  const missing = pathsOf(violations, ({ id }) => id === 'field-required');
  const explained = pathsOf(violations, ({ id, severity }) => severity === 'error' && !GENERIC.has(id));
  const flatTemplate = violations.some(({ id }) => id === 'cron-template-shape');

  return violations.filter(({ id, path, enforcer }) => {
    if (id === 'field-type') return true;
    if (id === 'field-unknown' && flatTemplate && path[1] === 'jobTemplate') return false;
    const here = keyOf(path);
    const above = path.map((_, length) => keyOf(path.slice(0, length)));
    if (mistyped.has(here) || above.some((key) => mistyped.has(key) || missing.has(key))) return false;
    return !((GENERIC.has(id) || enforcer === 'advice') && explained.has(here));
  });
}
