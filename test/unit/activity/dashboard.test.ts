import { describe, expect, test } from 'vitest';
import { dashboardOf } from '../../../src/ray/activity/dashboard.ts';
import { rayCluster } from '../../sandbox/manifests.ts';
import { ask, clusterWith } from './head.ts';

test.for([
  [{}, undefined, 8265],
  [{ ports: [{ name: 'dashboard', containerPort: 9000 }] }, undefined, 9000],
  [{ ports: [{ name: 'dashboard', containerPort: 9000 }] }, '9001', 9001],
  [{}, '$PORT', 8265],
  [{ args: ['ulimit -n 1; ray start --head --dashboard-port=9002 --block'] }, '9001', 9002],
  [{ command: ['ray', 'start', '--dashboard-port', '9003'] }, undefined, 9003],
  [{ args: ['ray start --head'] }, '9001', 8265],
] as const)('the port of a container %j with dashboard-port %s is %i', ([container, parameter, port]) => {
  const manifest = rayCluster('train');
  manifest.spec.headGroupSpec.rayStartParams = { 'dashboard-port': parameter };
  expect(dashboardOf(clusterWith({ container, manifest }))?.port).toBe(port);
});

test("the Ray container is found behind a service mesh's", () => {
  const cluster = clusterWith({
    container: { name: 'ray-head', ports: [{ name: 'dashboard', containerPort: 9000 }] },
  });
  cluster.pods[0].spec.containers.unshift({ name: 'istio-proxy' });
  expect(dashboardOf(cluster)?.port).toBe(9000);
});

test("the cache keeps nothing else of a head's command line and environment", () => {
  const container = {
    args: ['ray start --redis-password=hunter2'],
    env: [{ name: 'KEY', value: 'hunter2' }],
  };
  expect(JSON.stringify(clusterWith({ container }).pods)).not.toContain('hunter2');
});

describe('a token', () => {
  const state = { token: 'hunter2' };
  const fromSecret = { name: 'RAY_AUTH_TOKEN', valueFrom: { secretKeyRef: { name: 'own', key: 'token' } } };
  const mode = { name: 'RAY_AUTH_MODE', value: 'token' };
  const withEnv = (...env: object[]) => clusterWith({ container: { env } });

  test.for([
    ['a Secret', [mode, fromSecret], ['own']],
    ['a Secret, though no mode is set', [fromSecret], ['own']],
    ['the Pod itself', [{ name: 'RAY_AUTH_TOKEN', value: 'hunter2' }], []],
  ] as const)('comes from %s', async ([, env, secrets]) => {
    const asked = await ask(state, { cluster: withEnv(...env), secrets: { own: { token: 'hunter2\n' } } });
    expect(asked.activity.state).toBe('idle');
    expect(asked.secretsRead).toEqual(secrets);
  });

  test('is not read for a head that wants none', async () => {
    expect(await ask({}, { cluster: withEnv(fromSecret) })).toMatchObject({
      activity: { state: 'idle' },
      secretsRead: [],
    });
  });

  test.for([
    [[mode, fromSecret], {}, 'secret/own cannot be read: forbidden: user "ana" cannot get secrets'],
    [[mode, fromSecret], { own: { other: 'hunter2' } }, 'secret/own has no key token'],
    [[mode, fromSecret], { own: { token: 'hunter3' } }, 'refused the token in secret/own'],
    [[mode, fromSecret], { own: { token: 'hunter\n2' } }, 'a character that cannot be sent'],
    [[mode], {}, 'its Pod names none'],
    [[mode, { name: 'RAY_ENABLE_K8S_TOKEN_AUTH', value: 'true' }], {}, 'never sent to a head'],
  ] as const)('that cannot be had leaves it unknown (%#)', async ([env, secrets, cause]) => {
    const { activity } = await ask(state, { cluster: withEnv(...env), secrets });
    expect(activity).toMatchObject({ state: 'unknown', message: expect.stringContaining(cause) });
    expect(activity.message).not.toContain('hunter');
  });
});
