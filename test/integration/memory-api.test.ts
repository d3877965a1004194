/** The model test's in-memory `Api` answers the same calls as a real API server does. */
import { expect, onTestFinished } from 'vitest';
import type { Api, Collection, WatchEvent } from '../../src/kube/api.ts';
import { connect } from '../../src/kube/connect.ts';
import { ApiError } from '../../src/kube/errors.ts';
import { type KubeObject, rayCluster, test } from '../sandbox/index.ts';
import { MemoryApi } from '../unit/model/memory-api.ts';
import { Server } from '../unit/model/server.ts';

/** The server handles built-in kinds and custom resources in different code, so one of each is tried. */
const KINDS = {
  Service: {
    type: { apiVersion: 'v1', plural: 'services' },
    spec: { type: 'ClusterIP', clusterIP: 'None', ports: [{ port: 80 }] },
  },
  RayCluster: {
    type: { apiVersion: 'ray.io/v1', plural: 'rayclusters' },
    spec: rayCluster('a').spec,
  },
};

const CONDITION = {
  type: 'A',
  status: 'True',
  reason: 'A',
  message: '',
  lastTransitionTime: '2030-01-01T00:00:00Z',
};

/** What both servers must agree on. UIDs, versions and times are each server's own. */
const essenceOf = ({ metadata, status }: KubeObject) => ({
  name: metadata.name,
  labels: metadata.labels,
  finalizers: metadata.finalizers,
  isDeleting: metadata.deletionTimestamp !== undefined,
  conditions: status?.conditions,
});

const outcomeOf = (call: Promise<KubeObject | void>) =>
  call.then(
    (object) => (object ? essenceOf(object) : 'done'),
    (error) => (error instanceof ApiError ? `${error.status} ${error.reason}` : Promise.reject(error)),
  );

function callsFor(api: Api, kind: keyof typeof KINDS) {
  const { type, spec } = KINDS[kind];
  const collection = { type, namespace: api.namespace };
  const address = { ...collection, name: 'a' };
  return {
    create: (metadata = {}) =>
      api.create<KubeObject>(collection, {
        apiVersion: type.apiVersion,
        kind,
        metadata: { name: 'a', ...metadata },
        spec,
      }),
    get: () => api.get<KubeObject>(address),
    patch: (metadata: object) => api.patch<KubeObject>(address, { metadata }),
    patchWithStatus: (metadata: object, subresource?: string) =>
      api.patch<KubeObject>({ ...address, subresource }, { metadata, status: { conditions: [CONDITION] } }),
    delete: ({ uid, resourceVersion }: any) => api.delete(address, { uid, resourceVersion }),
    names: async (selectors: Partial<Collection>) =>
      (await api.list<KubeObject>({ ...collection, ...selectors })).items.map(
        ({ metadata }) => metadata.name,
      ),
    /** Watches from now on. The function that it resolves to reads the events up to the first deletion. */
    async watch(labelSelector?: string) {
      const { resourceVersion } = await api.list(collection);
      const events = await api.watch<KubeObject>({ ...collection, labelSelector }, resourceVersion);
      return () => untilDeleted(events);
    },
  };
}

async function untilDeleted(events: AsyncIterable<WatchEvent<KubeObject>>) {
  const seen: unknown[] = [];
  for await (const { type, object } of events) {
    if (type !== 'BOOKMARK') seen.push([type, essenceOf(object)]);
    if (type === 'DELETED') break;
  }
  return seen;
}

const labels = { team: 'a' };

const SEQUENCES: Record<string, (calls: ReturnType<typeof callsFor>) => Promise<unknown[]>> = {
  async 'a stale resourceVersion'(calls) {
    const { uid, resourceVersion } = (await calls.create()).metadata;
    return [
      await outcomeOf(calls.patch({ uid, resourceVersion, labels })),
      await outcomeOf(calls.patch({ uid, resourceVersion, labels: null })),
      await outcomeOf(calls.delete({ uid, resourceVersion })),
      await outcomeOf(calls.get()),
    ];
  },

  async 'the UID of a replaced object'(calls) {
    const { uid, resourceVersion } = (await calls.create()).metadata;
    await calls.delete({ uid });
    const current = (await calls.create()).metadata;
    return [
      await outcomeOf(calls.patch({ uid, resourceVersion, labels })),
      await outcomeOf(calls.patch({ uid, resourceVersion: current.resourceVersion, labels })),
      await outcomeOf(calls.delete({ uid })),
      await outcomeOf(calls.get()),
    ];
  },

  'an object that is not there': async (calls) => [
    await outcomeOf(calls.get()),
    await outcomeOf(calls.patch({ labels })),
    await outcomeOf(calls.delete({ uid: 'any' })),
  ],

  'a name that is taken': async (calls) => [await outcomeOf(calls.create()), await outcomeOf(calls.create())],

  async 'a patch that changes nothing'(calls) {
    const { resourceVersion } = (await calls.create({ labels })).metadata;
    const patched = await calls.patch({ labels, annotations: { absent: null } });
    return [patched.metadata.resourceVersion === resourceVersion, patched.metadata.annotations];
  },

  async 'the status subresource'(calls) {
    await calls.create();
    return [await outcomeOf(calls.patchWithStatus({})), await outcomeOf(calls.patchWithStatus({}, 'status'))];
  },

  async selectors(calls) {
    await calls.create({ labels });
    await calls.create({ name: 'b', labels: { team: 'b', tier: 'x' } });
    await calls.create({ name: 'c' });
    const byLabel = ['team=a', 'team!=a', 'team,!tier', 'team in (a,b),tier notin (x,y)'];
    return Promise.all([
      ...byLabel.map((labelSelector) => calls.names({ labelSelector })),
      calls.names({ fieldSelector: 'metadata.name=b' }),
    ]);
  },

  async 'a watch on a label that comes and goes'(calls) {
    const events = await calls.watch('team=a');
    await calls.create();
    await calls.patch({ labels });
    await calls.patch({ labels: { tier: 'x' } });
    await calls.patch({ labels: { team: null } });
    return events();
  },

  async 'deleting an object that has a finalizer'(calls) {
    const events = await calls.watch();
    const { uid } = (await calls.create({ finalizers: ['example.com/hold'] })).metadata;
    return [
      await outcomeOf(calls.delete({ uid })),
      await outcomeOf(calls.delete({ uid })),
      await outcomeOf(calls.get()),
      await outcomeOf(calls.patch({ finalizers: null })),
      await outcomeOf(calls.get()),
      await events(),
    ];
  },
};

const cases = Object.keys(SEQUENCES).flatMap((name) =>
  Object.keys(KINDS).map((kind) => [name, kind] as const),
);

test.for(cases)('%s, for a %s', async ([name, kind], { sandbox: { kubeconfig } }) => {
  const real = await connect({ kubeconfig }, { onWarning() {} }, { KUBERC: 'off' });
  onTestFinished(() => real.close());
  const play = (api: Api) => SEQUENCES[name]!(callsFor(api, kind as keyof typeof KINDS));
  expect(await play(new MemoryApi(new Server()))).toEqual(await play(real));
});
