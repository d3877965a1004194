import { expect, test } from 'vitest';
import { parseTargetWords } from '../../../src/ray/targets.ts';

const parse = (line: string, selectors = {}, all = false) =>
  parseTargetWords(line.split(' ').filter(Boolean), selectors, { kinds: ['RayCluster'], all });

test.for([
  ['a b', [{ name: 'a' }, { name: 'b' }]],
  ['a Jobs/b', [{ name: 'a' }, { kind: 'RayJob', name: 'b' }]],
  [
    'RayService.ray.io a b',
    [
      { kind: 'RayService', name: 'a' },
      { kind: 'RayService', name: 'b' },
    ],
  ],
  ['raycronjobs.v1.ray.io/a.b', [{ kind: 'RayCronJob', name: 'a.b' }]],
  ['cluster job', [{ kind: 'RayCluster', name: 'job' }]],
] as const)('names: %s', ([line, names]) => {
  expect(parse(line)).toEqual({ names });
});

test.for([
  ['', ['RayCluster']],
  ['job,SERVICES,job', ['RayJob', 'RayService']],
  ['all', ['RayCluster', 'RayJob', 'RayService', 'RayCronJob']],
] as const)('selection: "%s"', ([line, kinds]) => {
  expect(parse(line, { selector: 'a=b', allNamespaces: true })).toEqual({
    kinds,
    selector: 'a=b',
    allNamespaces: true,
  });
  expect(parse(line, {}, true)).toMatchObject({ kinds });
});

test.for([
  ['', { allNamespaces: true }, 'no target'],
  ['all', {}, 'no target'],
  ['job', {}, 'an object named "job" is TYPE/job'],
  ['', { selector: ' ' }, 'the selector is empty'],
  ['', { selector: 'a', all: true }, 'not both'],
  ['job a', { all: true }, 'take no names'],
  ['job,service a', {}, 'more than one type'],
  ['job cluster/a', {}, 'not both'],
  ['a,b', {}, 'separate names with spaces'],
  ['job/', {}, 'not the name of an object'],
  ['job/a/status', {}, 'not the name of an object'],
] as const)('refused: "%s" %j', ([line, selectors, cause]) => {
  expect(() => parse(line, selectors)).toThrow(cause);
});
