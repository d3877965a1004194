/** One run of the plugin against the model: the real planner and snapshots, with every invariant checked. */
import assert from 'node:assert/strict';
import type { Action, Plan } from '../../../src/model/plan.ts';
import { plan } from '../../../src/ray/plan/index.ts';
import { Assembly } from '../../../src/cache/snapshots.ts';
import { Store } from '../../../src/cache/store.ts';
import { isTrue, ownerOf, type World } from './world.ts';

const WRITTEN = ['RayCluster', 'RayJob', 'Pod', 'Service', 'Workload'];
export const KINDS = [...WRITTEN, 'PersistentVolumeClaim'];

const ANSWERS = { user: 'dev', version: null, workloadAccess: true, head: { answered: true, active: [] } };

export class Run {
  readonly writes: Action[] = [];
  /** Kinds that cannot be read for now. */
  readonly blind = new Set<string>();
  verdict?: Plan['verdict'];

  readonly #store = new Store();
  readonly #known = new Set<string>();
  readonly #children = new Map();
  readonly #attempts = new Map();
  #marks: Plan['marks'] = new Map();
  #state: Plan['state'] = {};

  constructor(
    readonly world: World,
    readonly uid: string,
    readonly request,
  ) {
    this.readAll();
  }

  /** Catches up on one kind. The others stay as stale as they were. */
  read(kind: string): void {
    if (this.blind.has(kind)) return;
    for (const uid of this.#known) {
      if (this.#store.get(uid)?.kind === kind && !this.world.objects.has(uid)) this.#store.remove(uid);
    }
    for (const object of this.world.all(kind)) {
      this.#known.add(object.metadata.uid);
      this.#store.add(object, this);
    }
  }

  readAll(): void {
    for (const kind of KINDS) this.read(kind);
  }

  /** Plans, and makes the planned write with this index, or all of them. */
  step(choice?: number): void {
    if (this.verdict) return;
    let planned = this.#plan();
    // Watches lag by milliseconds, not by a whole run.
    if (planned.verdict) {
      this.readAll();
      planned = this.#plan();
    }
    this.verdict = planned.verdict;
    if (this.verdict?.result === 'done' && this.request.verb === 'suspend') {
      assert(!this.blind.has('Pod') && !this.blind.has('Service'), '7: success unseen');
      assert.deepEqual(this.#podsKnownToExist(), [], '7: success with a Pod left');
      const isBeingFreed = (service) =>
        this.#isTargets(service) &&
        service.metadata.finalizers?.length &&
        (service.metadata.deletionTimestamp || service.spec.type !== 'LoadBalancer');
      assert(!this.world.all('Service').some(isBeingFreed), '7: success before the cloud has finished');
    }
    const { actions } = planned;
    for (const action of choice === undefined ? actions : actions.slice(choice % actions.length).slice(0, 1))
      this.#write(action);
  }

  #plan(): Plan {
    const gaps = Object.fromEntries(
      [...this.blind].map((kind) => [kind, { message: 'no answer', lasting: false }]),
    );
    const snapshot = new Assembly(this.#store, gaps, true, this.#children).snapshot(
      this.#store.get(this.uid) as any,
    );
    const memory = {
      attempts: this.#attempts,
      answers: ANSWERS as any,
      marks: this.#marks,
      state: this.#state,
      deadline: Infinity,
      operatorSeenAt: 0,
    };
    const planned = plan(snapshot, { request: this.request, memory, now: this.world.now, preview: false });
    this.#marks = planned.marks;
    this.#state = planned.state;
    return planned;
  }

  #isTargets(object): boolean {
    if (!object) return false;
    const owner = ownerOf(object);
    return (
      object.metadata.uid === this.uid ||
      this.#isTargets(this.world.objects.get(owner) ?? this.#store.get(owner))
    );
  }

  /** A Pod made since the last read is beyond any client. */
  #podsKnownToExist() {
    return this.world.all('Pod').filter((pod) => this.#known.has(pod.metadata.uid) && this.#isTargets(pod));
  }

  #write(action: Action): void {
    const { world } = this;
    const { verb, kind, write, key } = action;
    const status = world.check(action);
    if (status === 409 && write.method === 'create')
      this.#attempts.set(key, { action, outcome: 'refused', status, at: world.now });
    if (status !== 200) return this.read(kind);

    const before = world.objects.get(write.uid!);
    if (kind === 'Service' && (verb === 'delete' || verb === 'release')) {
      assert(!this.blind.has('Pod'), '1: a Service went while Pods were unknown');
      assert.deepEqual(this.#podsKnownToExist(), [], '1: a Service went before a Pod');
    }
    assert(!before || this.#isTargets(before), `3: ${action.name} is not the target's`);
    assert(
      write.method !== 'patch' || write.resourceVersion === before.metadata.resourceVersion,
      '3: unguarded patch',
    );
    const once = ['suspend', 'resume', 'deactivate', 'activate', 'release', 'delete'].includes(verb);
    const isRepeat = this.writes.some((earlier) => earlier.verb === verb && earlier.write.uid === write.uid);
    assert(!(once && isRepeat), '5: undone twice');
    assert(WRITTEN.includes(kind), '6: a kind that is never written');

    const after = world.apply(action);
    if (write.method === 'patch') {
      assert.notEqual(after, before, `4: ${verb} changed nothing`);
      assert(
        !(isTrue(after, 'RayClusterSuspending') && isTrue(after, 'RayClusterSuspended')),
        'both conditions are true',
      );
      this.#store.update(after);
    }
    this.writes.push(action);
    this.#attempts.set(key, {
      action,
      outcome: 'done',
      at: world.now,
      createdUid: write.method === 'create' ? after.metadata.uid : undefined,
    });
  }
}
