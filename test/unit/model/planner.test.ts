/** The planner against a model of the operator and Kueue, in any order of events. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { reconcileCluster, reconcileJob, runCloud, runKueue, runNode } from './controllers.ts';
import { KINDS, Run } from './run.ts';
import { isTrue, ownedBy, World } from './world.ts';

const template = { spec: { containers: [{ name: 'ray' }] } };
const clusterSpec = {
  headGroupSpec: { template },
  workerGroupSpecs: [{ groupName: 'gpu', replicas: 1, minReplicas: 0, maxReplicas: 1, template }],
};

const setups = fc.record({
  kind: fc.constantFrom('RayCluster', 'RayJob'),
  kueue: fc.boolean(),
  deletesServices: fc.boolean(),
  services: fc.constantFrom('auto', 'release', 'delete', 'keep'),
});

class Scene {
  readonly world = new World();
  readonly uid: string;
  /** What the operator's cache holds of each cluster. */
  readonly #cache = new Map();

  constructor(readonly setup) {
    const { world } = this;
    const spec =
      setup.kind === 'RayJob'
        ? { rayClusterSpec: clusterSpec, ...(setup.kueue && { shutdownAfterJobFinishes: true }) }
        : clusterSpec;
    const target = world.create(
      { apiVersion: 'ray.io/v1', kind: setup.kind, metadata: { name: 'work' }, spec },
      'user',
    );
    this.uid = target.metadata.uid;
    if (setup.kueue)
      world.create(
        {
          kind: 'Workload',
          metadata: { name: 'w', ownerReferences: ownedBy(target) },
          spec: { active: true },
        },
        'kueue',
      );
    for (let round = 0; round < 8; round++) this.runControllers();

    for (const service of world.all('Service', target))
      world.patch(service, { metadata: { labels: { edited: 'live' } } }, 'user');
    const labels = { 'ray.io/cluster': 'work', 'ray.io/node-type': 'head' };
    world.create({ kind: 'Pod', metadata: { name: 'stranger', labels }, spec: {} }, 'user');
    world.create(
      { kind: 'Service', metadata: { name: 'stranger', labels }, spec: { type: 'LoadBalancer', ports: [] } },
      'user',
    );
    world.create(
      { kind: 'PersistentVolumeClaim', metadata: { name: 'data', ownerReferences: ownedBy(target) } },
      'user',
    );
  }

  get target() {
    return this.world.objects.get(this.uid);
  }

  get services() {
    const essence = ({ metadata, spec }) => ({
      name: metadata.name,
      labels: metadata.labels,
      annotations: metadata.annotations ?? {},
      spec,
    });
    return this.world
      .all('Service', this.target)
      .map(essence)
      .toSorted((a, b) => a.name.localeCompare(b.name));
  }

  get pods() {
    return this.world.all('Pod').filter(({ metadata }) => metadata.name !== 'stranger');
  }

  start(verb: string): Run {
    const { services } = this.setup;
    return new Run(this.world, this.uid, {
      verb,
      named: true,
      connectionArgs: [],
      allowShutdown: true,
      ...(verb === 'suspend' && { services }),
    });
  }

  runOperator(stale = false): void {
    for (const job of this.world.all('RayJob')) reconcileJob(this.world, job);
    for (const cluster of this.world.all('RayCluster')) {
      if (!stale || !this.#cache.has(cluster.metadata.uid)) this.#cache.set(cluster.metadata.uid, cluster);
      reconcileCluster(this.world, this.#cache.get(cluster.metadata.uid), this.setup.deletesServices);
      if (!stale) this.#cache.set(cluster.metadata.uid, this.world.objects.get(cluster.metadata.uid));
    }
  }

  runControllers({ operator = true, cloud = true } = {}): void {
    if (operator) this.runOperator();
    if (cloud) runCloud(this.world);
    runKueue(this.world);
    runNode(this.world);
    this.world.now += 500;
  }

  /** Gives everyone turns until the run has a verdict, or for half a minute. */
  finish(run: Run, running = {}): Run {
    for (let round = 0; round < 60 && !run.verdict; round++) {
      run.readAll();
      run.step();
      this.runControllers(running);
    }
    return run;
  }
}

const often = (weight: number, arbitrary) => ({ weight, arbitrary });
const who = fc.nat(1);
const events = fc.array(
  fc.oneof(
    often(8, fc.tuple(fc.constant('step'), who, fc.nat(5))),
    often(4, fc.tuple(fc.constant('catch up'), who)),
    often(3, fc.tuple(fc.constant('read'), who, fc.constantFrom(...KINDS))),
    often(1, fc.tuple(fc.constant('lose or regain'), who, fc.constantFrom('Pod', 'Service'))),
    often(1, fc.tuple(fc.constant('crash and run'), who, fc.constantFrom('suspend', 'resume', 'cleanup'))),
    often(4, fc.tuple(fc.constant('operator'), who, fc.boolean())),
    often(3, fc.tuple(fc.constant('node'))),
    often(3, fc.tuple(fc.constant('kueue'))),
    often(2, fc.tuple(fc.constant('cloud'))),
    often(1, fc.tuple(fc.constant('edit'))),
    often(1, fc.tuple(fc.constant('time'), who, fc.integer({ min: 100, max: 6000 }))),
  ),
  { maxLength: 150, size: 'max' },
);

function play(scene: Scene, script, users: number): void {
  const { world } = scene;
  const runs: (Run | undefined)[] = [scene.start('suspend')];
  for (const [event, index = 0, detail] of script) {
    const run = runs[index % users];
    if (event === 'step') run?.step(detail);
    else if (event === 'catch up') run?.readAll();
    else if (event === 'read') run?.read(detail);
    else if (event === 'crash and run') runs[index % users] = scene.start(detail);
    else if (event === 'operator') scene.runOperator(detail);
    else if (event === 'node') runNode(world);
    else if (event === 'kueue') runKueue(world);
    else if (event === 'cloud') runCloud(world);
    else if (event === 'edit')
      world.patch(
        scene.target,
        { metadata: { labels: { at: String(Math.abs(world.now)) + scene.target.metadata.resourceVersion } } },
        'user',
      );
    else if (event === 'time') world.now += detail;
    else if (run?.blind.delete(detail)) run.read(detail);
    // Unread Services never delay the commit, so an operator that deletes them could take their edits.
    else if (detail === 'Pod' || !scene.setup.deletesServices) run?.blind.add(detail);
  }
}

function expectSuspended(scene: Scene): void {
  expect(scene.finish(scene.start('suspend')).verdict).toEqual({ result: 'done' });
  for (let round = 0; round < 5; round++) scene.runControllers();
  expect(scene.pods).toEqual([]);
  expect(scene.world.all('Workload').filter((workload) => isTrue(workload, 'QuotaReserved'))).toEqual([]);
  expect(scene.finish(scene.start('suspend')).writes, '4: a repeated suspend wrote').toEqual([]);
}

function expectResumed(scene: Scene): void {
  expect(scene.finish(scene.start('resume')).verdict).toEqual({ result: 'done' });
  for (let round = 0; round < 10; round++) scene.runControllers();
  expect(scene.pods.filter((pod) => isTrue(pod, 'Ready'))).toHaveLength(2);
  expect(scene.target.metadata.annotations ?? {}).toEqual({});
  expect(scene.finish(scene.start('resume')).writes, '4: a repeated resume wrote').toEqual([]);
}

const seeded = { seed: 20_300_101, numRuns: 400 };

test('after any crashes, conflicts and stale reads, suspend ends right and resume restores all', () => {
  const property = fc.property(setups, events, fc.boolean(), (setup, script, suspendAgain) => {
    const scene = new Scene(setup);
    const { services, target } = scene;
    play(scene, script, 1);

    if (suspendAgain) expectSuspended(scene);
    expectResumed(scene);
    expect({ ...scene.target.spec, suspend: undefined }).toEqual({ ...target.spec, suspend: undefined });
    // A job's Service is the operator's to make anew, for a new cluster.
    const kept = (all) => all.map((service) => (setup.kind === 'RayCluster' ? service : service.name));
    expect(kept(scene.services)).toEqual(kept(services));
  });
  fc.assert(property, seeded);
});

test('with a second user running any verb meanwhile, the invariants hold and the last command wins', () => {
  const property = fc.property(setups, events, (setup, script) => {
    const scene = new Scene(setup);
    const exposure = () => scene.services.map(({ name, spec }) => [name, spec.type]);
    const before = exposure();
    play(scene, script, 2);

    expectSuspended(scene);
    expectResumed(scene);
    expect(exposure()).toEqual(before);
  });
  fc.assert(property, seeded);
});

test('2: with Services unreadable, with or without an operator, Pods go and quota is freed', () => {
  const property = fc.property(setups, fc.boolean(), (setup, operator) => {
    const scene = new Scene(setup);
    const run = scene.start('suspend');
    run.blind.add('Service');

    expect(scene.finish(run, { operator }).verdict).toBeUndefined();
    expect(scene.pods).toEqual([]);
    expect(scene.world.all('Workload').filter((workload) => isTrue(workload, 'QuotaReserved'))).toEqual([]);
  });
  fc.assert(property, { ...seeded, numRuns: 60 });
});

test('2 and 7: while the cloud deletes no balancer, Pods go and quota is freed, without success', () => {
  const property = fc.property(setups, fc.boolean(), (setup, operator) => {
    fc.pre(setup.services !== 'keep');
    const scene = new Scene(setup);

    expect(scene.finish(scene.start('suspend'), { operator, cloud: false }).verdict).toBeUndefined();
    expect(scene.pods).toEqual([]);
    expect(scene.world.all('Workload').filter((workload) => isTrue(workload, 'QuotaReserved'))).toEqual([]);
  });
  fc.assert(property, { ...seeded, numRuns: 60 });
});

test('5: a controller that keeps reverting is given way to', () => {
  const property = fc.property(setups, fc.nat(1), (setup, delay) => {
    const scene = new Scene({ ...setup, kueue: false });
    const run = scene.start('suspend');
    for (let round = 0; round < 60 && !run.verdict; round++) {
      run.step(0);
      if (round >= delay) scene.world.patch(scene.target, { spec: { suspend: false } }, 'night-owl');
      scene.runControllers();
      run.readAll();
    }
    expect(run.verdict).toMatchObject({ result: 'failed', message: expect.stringContaining('night-owl') });
    expect(scene.target.metadata.annotations).toEqual({});
  });
  fc.assert(property, { ...seeded, numRuns: 60 });
});
