import { isDns1035Label } from '../formats.ts';
import type { Rule, RuleInfo } from '../rule.ts';
import type { RayObject } from '../subjects.ts';

/** The operator appends to a name to make those of Services and children, which hold 63 characters. */
export function nameLengthRule(id: string, limit: number, by: RuleInfo['by']): Rule<RayObject> {
  return {
    id,
    by,
    message: `the name is longer than ${limit} characters`,
    fix: 'Shorten it. generateName adds five characters.',
    check: ({ name }) => name.text.length > limit && { at: name.field, detail: `it has ${name.text.length}` },
  };
}

export function nameFormatRule(id: string, by: RuleInfo['by']): Rule<RayObject> {
  return {
    id,
    by,
    message: 'the name is not a DNS-1035 label',
    fix: 'Use at most 63 lower-case letters, digits and inner hyphens, and begin with a letter.',
    check: ({ name }) => name.field.if(name.text !== '' && !isDns1035Label(name.text)),
  };
}
