import { expect, test } from 'vitest';
import { maxPodSets, parseKueueVersion } from '../../../src/validate/kueue-versions.ts';
import { isGateOn, parseGates } from '../../../src/validate/gates.ts';
import { atLeast, parseVersion, versionFromSchemas } from '../../../src/validate/versions.ts';

test.each([
  ['1.7', [1, 7, 0]],
  ['v1.5.0', [1, 5, 0]],
  ['1.5', [1, 5, 1]],
  ['v1.8.0-rc.1', [1, 8, 0]],
  ['1.0', undefined],
  ['1.9', undefined],
  ['2.52.0', undefined],
  ['latest', undefined],
])('reads the version %s', (text, expected) => expect(parseVersion(text)).toEqual(expected));

test('compares versions by number', () => {
  expect([atLeast([1, 10, 0], 1, 8), atLeast([2, 0, 0], 1, 8), atLeast([1, 7, 9], 1, 8)]).toEqual([
    true,
    true,
    false,
  ]);
});

test('tells the release from the newest field of the RayCluster schema', () => {
  const served = (properties: object) => ({
    components: { schemas: { 'io.ray.v1.RayCluster': { properties: { spec: { properties } } } } },
  });
  const autoscalerOptions = { properties: { version: {} } };
  expect(versionFromSchemas(served({ suspend: {} }))).toEqual([1, 1, 0]);
  expect(versionFromSchemas(served({ suspend: {}, autoscalerOptions }))).toEqual([1, 4, 0]);
  expect(versionFromSchemas(served({ autoscalerOptions, authOptions: {} }))).toEqual([1, 5, 1]);
  expect([served({}), {}, null, 'Forbidden'].map(versionFromSchemas)).toEqual(Array(4).fill(undefined));
});

test('reads feature gates as the operator does', () => {
  expect(parseGates('RayCronJob=true, RayClusterMTLS = 0,')).toEqual({
    RayCronJob: true,
    RayClusterMTLS: false,
  });
  expect(() => parseGates('RayCronJob')).toThrow('write RayCronJob=true or RayCronJob=false');
  expect(() => parseGates('raycronjob=true')).toThrow(/no gate "raycronjob"; it has .*RayCronJob/);
});

test('AllAlpha and AllBeta set the gates of that stage in that release, unless one is named', () => {
  const isOn = (gates: string, minor: number) =>
    isGateOn('RayJobDeletionPolicy', { version: [1, minor, 0], gates: parseGates(gates) });
  expect([isOn('AllAlpha=true', 5), isOn('AllAlpha=false', 5), isOn('AllAlpha=false', 8)]).toEqual([
    true,
    false,
    true,
  ]);
  expect([isOn('AllBeta=false', 8), isOn('AllBeta=false,RayJobDeletionPolicy=true', 8)]).toEqual([
    false,
    true,
  ]);
});

test('each release of Kueue has its own limit', () => {
  const limits = ['0.13', 'v0.17.8', '0.18', '0.19.2', '0.21'].map((text) =>
    maxPodSets(parseKueueVersion(text)),
  );
  expect(limits).toEqual([8, 8, 10, 18, 18]);
  expect(['0.12', '1.8', '19'].map(parseKueueVersion)).toEqual([undefined, undefined, undefined]);
});
