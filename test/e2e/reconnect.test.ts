import { expect } from 'vitest';
import { connect } from '../../src/kube/connect.ts';
import { NoAnswerError } from '../../src/kube/errors.ts';
import { testWithCluster } from '../sandbox/index.ts';

const test = testWithCluster({ kuberay: false });

test('a connection outlives a restart of the API server', async ({ cluster, sandbox }) => {
  const api = await connect({ kubeconfig: sandbox.kubeconfig }, { onWarning() {} }, {});
  sandbox.defer(api.close);
  const maps = { type: { apiVersion: 'v1', plural: 'configmaps' }, namespace: api.namespace };
  const watch = async () =>
    (await api.watch(maps, (await api.list(maps)).resourceVersion))[Symbol.asyncIterator]();
  const before = await watch();

  await cluster.restartApiServer(async () => {
    expect(await before.next()).toMatchObject({ done: true });
    await expect(api.list(maps)).rejects.toBeInstanceOf(NoAnswerError);
  });

  const after = await watch();
  await api.create(maps, { metadata: { name: 'after' } });
  expect((await after.next()).value).toMatchObject({
    type: 'ADDED',
    object: { metadata: { name: 'after' } },
  });
});
