import { describe, expect, test } from 'vitest';
import { CATALOG } from '../../../src/validate/catalog.ts';
import { validate } from '../../../src/validate/index.ts';
import { gatesOf, manifestsOf, NEWEST, pathOf } from './cases/build.ts';
import { RUNNING_TRIALS, TRIALS } from './cases/index.ts';

const RULE_IDS = Object.values(CATALOG).flatMap((rules) => rules.map(({ id }) => id));

describe.each([...TRIALS, ...RUNNING_TRIALS])('$id in a $kind', (trial) => {
  const { id, kind, version = NEWEST, also = [] } = trial;
  const { valid, invalid } = manifestsOf(trial, kind, version);
  const check = (object: unknown) =>
    validate(object, {
      version,
      kueueVersion: trial.kueueVersion,
      gates: gatesOf(trial),
      onlyAdmission: TRIALS.includes(trial),
    });
  // A RayCronJob whose gate is off, or whose template is broken, says so as well.
  const errorsBeside = (object: unknown) =>
    check(object)
      .filter((each) => each.severity === 'error' && ![id, 'cron-template'].includes(each.id))
      .map((each) => each.id);

  test('is reported at its key, and alone', () => {
    const path = pathOf(trial.at ?? Object.keys(trial.invalid)[0]!, kind, version);
    expect(check(invalid)).toContainEqual(expect.objectContaining({ id, path }));
    expect(errorsBeside(invalid)).toEqual(also);
  });

  test('lets the nearest valid manifest pass', () => {
    expect(check(valid).filter((each) => each.id === id || each.severity === 'error')).toEqual([]);
  });
});

test('no two rules share an id', () => {
  expect(new Set(RULE_IDS).size).toBe(RULE_IDS.length);
});

test('every rule has a case, but those that are tested on their own', () => {
  const covered = new Set([...TRIALS, ...RUNNING_TRIALS].map(({ id }) => id));
  expect(RULE_IDS.filter((id) => !covered.has(id))).toEqual([
    'key-duplicate',
    'key-merged-over',
    'cron-gate',
    ...CATALOG.policy.map(({ id }) => id),
  ]);
});
