/** Every release must resume from what version 1 stored. Never edit these fixtures: add a folder instead. */
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import {
  CLOUD_ANNOTATIONS,
  type KubeObject,
  rayCluster,
  rayJob,
  type Sandbox,
  SOURCE_RANGES,
  test,
} from '../sandbox/index.ts';
import { itemOf, ownAnnotations, RECORD, RELEASED, statesOf } from '../support/assertions.ts';

const fixture = (name: string) =>
  JSON.parse(readFileSync(new URL(`../fixtures/stored-v1/${name}.json`, import.meta.url), 'utf8'));

/** Puts a fixture on an object. Only its UID is changed, or it would count as a copy. */
const plant = ({ api }: Sandbox, { kind, metadata }: KubeObject, key: string, name: string) =>
  api.patch(kind as 'Service', metadata.name, {
    metadata: { annotations: { [key]: JSON.stringify({ ...fixture(name), uid: metadata.uid }) } },
  });

test('a RayCluster with a released and a deleted Service', async ({ sandbox }) => {
  const { api, ray, layOut, startOperator } = sandbox;
  const { cluster, pods, services } = await layOut(
    rayCluster('train', { loadBalancer: true, hosts: 2, workers: 1, spec: { suspend: true } }),
    { statusBy: false },
  );
  for (const { metadata } of pods) await api.delete('Pod', metadata.name, { force: true });
  await api.delete('Service', 'train-headless');
  const annotations = Object.fromEntries(Object.keys(CLOUD_ANNOTATIONS).map((key) => [key, null]));
  await api.patch('Service', 'train-head-svc', {
    metadata: { annotations },
    spec: { type: 'ClusterIP', loadBalancerSourceRanges: null },
  });
  await api.apply(
    { kind: 'RayCluster', metadata: { name: 'train' }, spec: { suspend: true } },
    { manager: 'ray-kubectl-plugin' },
  );
  await plant(sandbox, services[0], RELEASED, 'released-service');
  await plant(sandbox, cluster, RECORD, 'suspension-raycluster');

  const before = itemOf(await ray('status', 'train', '-o', 'json'));
  expect(before).toMatchObject({
    phase: 'Suspended',
    suspension: { by: 'dev@example.com', reason: 'nightly' },
  });
  expect(statesOf(before)).toEqual({ 'train-head-svc': 'released', 'train-headless': 'deleted' });
  await startOperator();
  expect(itemOf(await ray('resume', 'train', '--only-reason=nightly', '-o', 'json')).phase).toBe('Ready');

  const [head, headless] = await api.list('Service');
  expect(head.metadata.annotations).toEqual(services[0].metadata.annotations);
  expect(head.spec).toMatchObject({
    type: 'LoadBalancer',
    externalTrafficPolicy: 'Local',
    loadBalancerSourceRanges: SOURCE_RANGES,
  });
  expect(headless).toMatchObject({
    metadata: { labels: { team: 'vision' }, annotations: { 'example.com/note': 'edited live' } },
    spec: { clusterIP: 'None', ports: [{ name: 'debug', port: 5678 }] },
  });
  expect(ownAnnotations(await api.get('RayCluster', 'train'))).toEqual([]);
});

test('a RayJob suspended with --allow-shutdown', async ({ sandbox }) => {
  const job = await sandbox.api.create(rayJob('tune', { workers: 0, spec: { suspend: true } }), {
    manager: 'ray-kubectl-plugin',
  });
  await plant(sandbox, job, RECORD, 'suspension-rayjob');
  await sandbox.startOperator();

  expect(itemOf(await sandbox.ray('resume', 'tune', '--only-reason=nightly', '-o', 'json')).phase).toBe(
    'Running',
  );
  const resumed = await sandbox.api.get('RayJob', 'tune');
  expect(resumed.spec.shutdownAfterJobFinishes).toBeFalsy();
  expect(ownAnnotations(resumed)).toEqual([]);
});
