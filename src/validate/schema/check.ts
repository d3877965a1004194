import type { KubeRayVersion, Violation } from '../../model/validation.ts';
import { isMapping } from '../../util/values.ts';
import { duplicates, type Field } from '../field.ts';
import { isQuantity } from '../formats.ts';
import { type RuleInfo, violationOf } from '../rule.ts';
import { formatVersion, since, until } from '../versions.ts';
import { hintFor, replacementFor } from './hints.ts';
import type { ListKeys, ObjectShape, Shape } from './shape.ts';

const BY_CRD = { crd: '1.1' } as const;

const WRONG_TYPE: RuleInfo = {
  id: 'field-type',
  by: BY_CRD,
  message: 'a value has the wrong type',
  fix: 'Check its indentation and quotes.',
};
const MISSING: RuleInfo = {
  id: 'field-required',
  by: BY_CRD,
  message: 'a required field is missing',
  fix: 'Add it, or check its indentation.',
};
const WRONG_VALUE: RuleInfo = {
  id: 'field-value',
  by: BY_CRD,
  message: 'a value is not allowed',
  fix: 'Correct it.',
};
const MANAGED_BY: RuleInfo = {
  id: 'managed-by',
  by: { crd: '1.3' },
  message: 'managedBy names an unknown controller',
  fix: 'Correct or remove it.',
};
const UNKNOWN: RuleInfo = {
  id: 'field-unknown',
  by: BY_CRD,
  message: 'a field is unknown',
  fix: 'Check its spelling and indentation. kubectl refuses it, and other tools drop it.',
};
const OTHER_VERSION: RuleInfo = {
  id: 'field-version',
  by: BY_CRD,
  message: 'a field is not in this version of KubeRay',
  fix: 'Remove it, or pass the --kuberay-version that you run. kubectl refuses it, and other tools drop it.',
};

const DUPLICATE: RuleInfo = {
  id: 'item-duplicate',
  by: { crd: '1.2' },
  message: 'two items of a list have the same key',
  fix: 'Remove one, or join the two.',
};

export const schemaRules = [WRONG_TYPE, MISSING, WRONG_VALUE, MANAGED_BY, UNKNOWN, OTHER_VERSION, DUPLICATE];

const isIntOrString = (value: unknown): boolean => Number.isInteger(value) || typeof value === 'string';

const TYPES: Readonly<Record<Shape['type'], readonly [name: string, test: (value: unknown) => boolean]>> = {
  boolean: ['true or false', (value) => typeof value === 'boolean'],
  integer: ['an integer', Number.isInteger],
  intOrString: ['an integer or a string', isIntOrString],
  list: ['a list', Array.isArray],
  map: ['a map', isMapping],
  number: ['a number', Number.isFinite],
  object: ['a map', isMapping],
  quantity: ['an integer or a string', isIntOrString],
  string: ['a string', (value) => typeof value === 'string'],
};

function nameOfType(value: unknown): string {
  if (value == null) return 'empty';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'number' && !Number.isInteger(value) ? 'a decimal number' : `a ${typeof value}`;
}

function nameOf({ path }: Field): string {
  const key = path.at(-1);
  return typeof key === 'number' ? `an item of ${path.at(-2)}` : String(key);
}

function fixForType(value: unknown, shape: Shape): string {
  const wantsText = shape.type === 'string' || shape.type === 'quantity';
  if (wantsText && typeof value !== 'object') return 'Put it in quotes.';
  const quoted = typeof value === 'string' && /^(true|false|-?\d+)$/.test(value);
  return quoted && ['boolean', 'integer', 'number'].includes(shape.type)
    ? 'Remove the quotes.'
    : WRONG_TYPE.fix;
}

/** Checks types, required fields, allowed values and unknown keys. No message quotes a value. */
export function checkShape(root: Field, rootShape: Shape, version: KubeRayVersion): Violation[] {
  const violations: Violation[] = [];
  const objects: (readonly [Field, ObjectShape])[] = [];

  function report(rule: RuleInfo, { path }: Field, message: string, fix?: string): void {
    violations.push(violationOf(rule, path, message, fix));
  }

  function expect(field: Field, holds: boolean, expected: string, id?: string): void {
    if (holds) return;
    report(id === MANAGED_BY.id ? MANAGED_BY : WRONG_VALUE, field, `${nameOf(field)} must be ${expected}`);
  }

  function checkKeys(items: readonly Field[], keys: ListKeys): void {
    const names = Object.keys(keys);
    const keyOf = (item: Field) => {
      const values = names.map((name) => item.get(name).value ?? keys[name]);
      return values[0] === '' ? '' : JSON.stringify(values);
    };
    for (const item of duplicates(items, keyOf))
      report(
        DUPLICATE,
        item.get(names[0] ?? ''),
        `an earlier item of ${item.path.at(-2)} has the same ${names.join(' and ')}`,
      );
  }

  function checkFields(parent: Field, parentShape: ObjectShape): void {
    const { fields, requiredFields } = parentShape;
    objects.push([parent, parentShape]);
    for (const key of parent.keys) {
      const field = parent.get(key);
      const shape = fields.get(key);
      if (!shape) {
        const scopes = objects.map(([{ path }, each]) => ({ path, shape: each }));
        report(UNKNOWN, field, `there is no field ${key} here`, hintFor(key, scopes));
      } else if (shape.since && !since(version, shape.since)) {
        report(OTHER_VERSION, field, `${key} needs KubeRay ${shape.since}, not ${formatVersion(version)}`);
      } else if (!until(version, shape.until)) {
        report(
          OTHER_VERSION,
          field,
          `${key} is not here after KubeRay ${shape.until}`,
          replacementFor(key, parentShape),
        );
      } else {
        check(field, shape);
      }
    }
    objects.pop();
    for (const [key, { required }] of requiredFields) {
      const needed = required === true || until(version, required);
      if (needed && !parent.get(key).isSet) report(MISSING, parent.get(key), `${key} is missing`);
    }
  }

  function check(field: Field, shape: Shape): void {
    const [expected, fits] = TYPES[shape.type];
    if (!fits(field.value)) {
      const message = `${nameOf(field)} must be ${expected}, but is ${nameOfType(field.value)}`;
      report(WRONG_TYPE, field, message, fixForType(field.value, shape));
    } else if (shape.type === 'object') {
      checkFields(field, shape);
    } else if (shape.type === 'map' && shape.value) {
      for (const key of field.keys) check(field.get(key), shape.value);
    } else if (shape.type === 'list') {
      const { items } = field;
      expect(field, !shape.nonEmpty || items.length > 0, 'a list of at least one');
      for (const item of items) check(item, shape.item);
      if (shape.keys && since(version, '1.2')) checkKeys(items, shape.keys);
    } else if (shape.type === 'integer') {
      expect(field, field.number >= shape.min, `at least ${shape.min}`);
      expect(field, field.number <= shape.max, `at most ${shape.max}`);
    } else if (shape.type === 'quantity') {
      expect(
        field,
        typeof field.value === 'number' || isQuantity(field.text),
        'a quantity, like 500m or 8Gi',
      );
    } else if (shape.type === 'string' && shape.constraint) {
      expect(field, shape.constraint.allows(field.text), shape.constraint.expected, shape.constraint.id);
    }
  }

  check(root, rootShape);
  return violations;
}
