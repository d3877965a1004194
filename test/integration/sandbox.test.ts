// The other tests take the sandbox's word for what happened. These check the parts that could lie quietly.
import { describe, expect } from 'vitest';
import { type KubeObject, type Sandbox, afterWrite, rayCluster, test, until } from '../sandbox/index.ts';

const createConfigMap = (name: string) => ['create', 'configmap', name];

describe('the audit log', () => {
  test("gives a user's own writes in order, dry runs and refusals included", async ({ sandbox }) => {
    const { api, kubectl, writes, allWrites } = sandbox;
    await api.create({ kind: 'ConfigMap', metadata: { name: 'a' } });
    await kubectl('patch', 'configmap', 'a', '--type=merge', '--patch={"data":{"k":"v"}}');
    await kubectl('auth', 'whoami');
    await kubectl('delete', 'configmap', 'a', '--dry-run=server');
    await kubectl(...createConfigMap('a'));

    expect(await writes()).toMatchObject([
      {
        verb: 'patch',
        resource: 'configmaps',
        name: 'a',
        code: 200,
        dryRun: false,
        body: { data: { k: 'v' } },
      },
      { verb: 'delete', name: 'a', code: 200, dryRun: true },
      { verb: 'create', name: 'a', code: 409 },
    ]);
    expect(await allWrites()).toContainEqual(expect.objectContaining({ user: 'sandbox', name: 'a' }));

    await sandbox.resetAudit();
    expect(await sandbox.requests()).toEqual([]);
  });
});

describe('the proxy', () => {
  test('loses a write before or after it lands', async ({ sandbox }) => {
    const proxy = await sandbox.proxy((request) => request.write > 0 && request.cut());
    expect((await proxy.kubectl(...createConfigMap('before'))).code).toBe(1);
    proxy.hook = afterWrite(2, (request) => request.cut());
    expect((await proxy.kubectl(...createConfigMap('after'))).code).toBe(1);

    expect((await sandbox.api.list('ConfigMap')).map(({ metadata }) => metadata.name)).toEqual(['after']);
  });

  test("answers in the server's place", async ({ sandbox }) => {
    const proxy = await sandbox.proxy((request) => {
      if (request.write === 1) request.answer(429, undefined, { 'retry-after': '0' });
    });
    expect((await proxy.kubectl(...createConfigMap('retried'))).code).toBe(0);
    expect(proxy.seen.filter(({ write }) => write)).toHaveLength(2);
    expect(await sandbox.writes()).toHaveLength(1);
  });

  test('expires open watches', async ({ sandbox }) => {
    const proxy = await sandbox.proxy();
    const watch = proxy.kubectl('get', '--raw', `/api/v1/namespaces/${sandbox.namespace}/pods?watch=true`);
    await until(() => proxy.openWatches === 1);
    proxy.dropWatches({ expired: true });
    expect((await watch).json).toMatchObject({ type: 'ERROR', object: { code: 410 } });
  });
});

describe('layOut', () => {
  async function shapeOf({ api }: Sandbox) {
    const owner = ({ metadata }: KubeObject) => ({ ...metadata.ownerReferences[0], uid: undefined });
    const services = (await api.list('Service')).map((service) => {
      const { name, labels, annotations } = service.metadata;
      const { type, selector, loadBalancerSourceRanges, clusterIP, ports = [] } = service.spec;
      const numbers = ports.map(({ port }: any) => port).toSorted();
      const spec = { type, selector, loadBalancerSourceRanges, headless: clusterIP === 'None', numbers };
      return { name, labels, annotations, owner: owner(service), spec };
    });
    const pods = (await api.list('Pod')).map((pod) => ({ labels: pod.metadata.labels, owner: owner(pod) }));
    return { services, pods };
  }

  test.for([
    { name: 'a plain cluster', shape: {} },
    { name: 'one with every Service', shape: { loadBalancer: true, serve: true, hosts: 2 } },
  ])('makes what the operator makes for $name', async ({ shape }, { sandbox, neighbour }) => {
    await neighbour.startOperator();
    await neighbour.api.create(rayCluster('train', shape));
    await sandbox.layOut(rayCluster('train', shape));
    await until(async () => (await neighbour.api.get('RayCluster', 'train')).status.state === 'ready');

    const [real, byHand] = await Promise.all([shapeOf(neighbour), shapeOf(sandbox)]);
    expect(byHand.services).toEqual(real.services);
    // The operator also numbers the hosts of each replica.
    expect(real.pods).toMatchObject(byHand.pods);
  });

  test('leaves a frozen Pod terminating, while others go', async ({ sandbox: { api, layOut } }) => {
    const frozen = await layOut(rayCluster('frozen', { workers: 0 }), { frozen: true });
    const live = await layOut(rayCluster('live', { workers: 0 }));
    await api.delete('Pod', frozen.head.metadata.name);
    await api.delete('Pod', live.head.metadata.name);
    await until(async () => !(await api.find('Pod', live.head.metadata.name)));

    expect((await api.get('Pod', frozen.head.metadata.name)).metadata.deletionTimestamp).toBeDefined();
  });
});
