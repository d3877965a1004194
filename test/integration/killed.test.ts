/** Killed after any write, a command is finished by running it again, and undone by its opposite. */
import { describe, expect } from 'vitest';
import { rayCluster, rayCronJob, rayJob, rayService, test, until, withoutAddress } from '../sandbox/index.ts';
import { allowAnnouncedPorts, bringUp, ownAnnotations, servicesNow } from '../support/assertions.ts';
import { killAnywhere, WAYS } from '../support/faults.ts';

const slow = { timeout: 600_000 };

describe.concurrent.for(WAYS)('%s, then %s', ([verb, then]) => {
  test('a RayCluster', slow, async ({ sandbox }) => {
    const { api, startOperator } = sandbox;
    const [cloud] = await Promise.all([sandbox.startCloud(), startOperator()]);
    await bringUp(sandbox, rayCluster('work', { loadBalancer: true, workers: 1, hosts: 2 }));
    const balancers = async () => (await cloud.balancers()).map(withoutAddress);
    const balancer = await until(async () => (await balancers())[0]);
    await api.patch('Service', 'work-headless', { metadata: { labels: { edited: 'live' } } });
    const services = await servicesNow(sandbox);

    await killAnywhere(sandbox, verb, then, {
      target: 'work',
      async expectDown() {
        expect(await api.list('Pod')).toEqual([]);
        expect((await api.get('Service', 'work-head-svc')).spec.type).toBe('ClusterIP');
        expect(await balancers()).toEqual([]);
      },
      async expectUp(stderr) {
        allowAnnouncedPorts(services, stderr);
        expect(await servicesNow(sandbox)).toEqual(services);
        expect(ownAnnotations(await api.get('RayCluster', 'work'))).toEqual([]);
        await expect.poll(balancers, { timeout: 15_000 }).toEqual([balancer]);
      },
    });
  });

  test('a RayCluster whose operator deletes its Services', slow, async ({ sandbox }) => {
    const { api } = sandbox;
    sandbox.startDeletingOperator();
    await bringUp(sandbox, rayCluster('work', { loadBalancer: true, workers: 0 }));
    await api.patch('Service', 'work-head-svc', { metadata: { labels: { edited: 'live' } } });

    await killAnywhere(sandbox, verb, then, {
      target: 'work',
      expectDown: async () => expect(await api.list('Pod')).toEqual([]),
      async expectUp() {
        expect(await api.list('Service')).toMatchObject([
          { metadata: { labels: { edited: 'live' } }, spec: { type: 'LoadBalancer' } },
        ]);
        expect(ownAnnotations(await api.get('RayCluster', 'work'))).toEqual([]);
      },
    });
  });

  test.for([
    ['RayJob', rayJob('work', { workers: 0, shutdown: false })],
    ['RayService', rayService('work', { workers: 0 })],
  ] as const)('a %s', slow, async ([kind, manifest], { sandbox }) => {
    const { api, startOperator } = sandbox;
    await startOperator();
    const { spec } = await bringUp(sandbox, manifest);

    await killAnywhere(sandbox, verb, then, {
      target: `${kind}/work`,
      flags: ['--allow-shutdown'],
      async expectDown() {
        expect([...(await api.list('Pod')), ...(await api.list('Service'))]).toEqual([]);
      },
      async expectUp() {
        const objects = [await api.get(kind, 'work'), ...(await api.list('RayCluster'))];
        expect(objects.flatMap(ownAnnotations)).toEqual([]);
        expect({ ...objects[0].spec, suspend: undefined }).toEqual(spec);
        await until(() => api.find('Service', 'work-head-svc'));
      },
    });
  });

  test('a RayCronJob', slow, async ({ sandbox }) => {
    await sandbox.api.create(rayCronJob('work'));
    const state = async () => {
      const cron = await sandbox.api.get('RayCronJob', 'work');
      return [cron.spec.suspend, ownAnnotations(cron)];
    };
    await killAnywhere(sandbox, verb, then, {
      target: 'raycronjob/work',
      expectDown: async () => expect(await state()).toEqual([true, ['kubectl-ray/suspension']]),
      expectUp: async () => expect(await state()).toEqual([false, []]),
    });
  });
});
