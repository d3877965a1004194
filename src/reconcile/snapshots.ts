/** Assembling what the store holds into snapshots. */
import type { Kind, KubeObject, ObjectOf, RayObject } from '../model/objects.ts';
import type { Gaps, Orphans, RayName, Snapshot } from '../model/snapshot.ts';
import type { RecordedChild } from '../model/stored.ts';
import { isRayKind, Label } from '../ray/names.ts';
import { suspendedServiceNames } from '../ray/services/ingresses.ts';
import { readRecord } from '../ray/stored.ts';
import { Key, type Store } from './store.ts';

const ofKind = <K extends Kind>(objects: readonly KubeObject[], kind: K): ObjectOf<K>[] =>
  objects.filter((object): object is ObjectOf<K> => object.kind === kind);

/** Which kind may stand under which. Owner references are anyone's to write, and could form a ring. */
const CHILD_KIND = {
  RayCluster: undefined,
  RayJob: 'RayCluster',
  RayService: 'RayCluster',
  RayCronJob: 'RayJob',
} as const;

export const isRayObject = (object: KubeObject): object is RayObject => isRayKind(object.kind);

/** Builds one snapshot, and keeps what it read so that the loop knows what to wake for. */
export class Assembly {
  readonly keys: string[] = [];
  /** The children that are gone, whose Pods and Services have to be read by name. */
  readonly departed: RecordedChild[] = [];

  constructor(
    private readonly store: Store,
    private readonly gaps: Gaps,
    private readonly hasKueue: boolean,
    /** By parent UID, the children seen so far in this run. Not every parent has a record of them. */
    private readonly seen: Map<string, Map<string, RecordedChild>>,
  ) {}

  snapshot(object: RayObject): Snapshot {
    const { namespace, name, uid } = object.metadata;
    this.keys.push(uid);
    const owned = this.under(Key.of(namespace, uid));
    const childKind = CHILD_KIND[object.kind];
    const children = childKind ? ofKind(owned, childKind).map((child) => this.snapshot(child)) : [];
    const pods = ofKind(owned, 'Pod');
    const jobs = ofKind(owned, 'Job').map((job) => ({
      job,
      owned: this.under(Key.of(namespace, job.metadata.uid)),
    }));
    const aboutPods = pods.flatMap((pod) => this.store.under(Key.of(namespace, pod.metadata.uid)));
    const remains = childKind === 'RayCluster' ? this.remainsOf(object, owned) : [];
    const services = ofKind(owned, 'Service');
    const aboutServices = [...services, ...ofKind(remains, 'Service')].flatMap(({ metadata }) =>
      this.under(Key.of(namespace, metadata.uid)),
    );
    const backends = [...services.map(({ metadata }) => metadata.name), ...suspendedServiceNames(object)];
    const routes = backends.flatMap((backend) => this.under(Key.routes(namespace, backend)));
    return {
      object,
      pods,
      services,
      ingresses: [...new Set(ofKind([...owned, ...routes], 'Ingress'))],
      children,
      jobs: jobs.map((each) => ({ job: each.job, pods: ofKind(each.owned, 'Pod') })),
      workloads: ofKind(owned, 'Workload'),
      hasKueue: this.hasKueue,
      claims: ofKind(owned, 'PersistentVolumeClaim'),
      remains: { pods: ofKind(remains, 'Pod'), services: ofKind(remains, 'Service') },
      borrowers:
        object.kind === 'RayCluster' ? ofKind(this.under(Key.borrowers(namespace, name)), 'RayJob') : [],
      events: ofKind(
        [...owned, ...aboutPods, ...aboutServices, ...jobs.flatMap((each) => each.owned)],
        'Event',
      ),
      gaps: this.gaps,
    };
  }

  orphans(owner: RayName): Orphans {
    const found = this.under(Key.orphans(owner));
    const [pods, services] = [ofKind(found, 'Pod'), ofKind(found, 'Service')];
    const selected = new Set(services.flatMap(({ spec }) => spec.selector?.[Label.cluster] ?? []));
    if (owner.kind === 'RayCluster') selected.add(owner.name);
    const labelled = [...selected].flatMap((cluster) => this.under(Key.labelled(owner.namespace, cluster)));
    const otherPods = ofKind(labelled, 'Pod').filter((pod) => !pods.includes(pod));
    const routes = services.flatMap(({ metadata }) => this.under(Key.routes(owner.namespace, metadata.name)));
    return { owner, pods, services, otherPods, ingresses: ofKind(routes, 'Ingress'), gaps: this.gaps };
  }

  private remainsOf(parent: RayObject, owned: readonly KubeObject[]): KubeObject[] {
    const { namespace, uid } = parent.metadata;
    const live = [...ofKind(owned, 'RayCluster'), ...ofKind(owned, 'Job')];
    const known = this.seen.get(uid) ?? new Map<string, RecordedChild>();
    this.seen.set(uid, known);
    for (const { kind, metadata } of live)
      known.set(metadata.uid, { kind, name: metadata.name, uid: metadata.uid });
    for (const child of readRecord(parent).value?.children ?? []) known.set(child.uid, child);

    const departed = [...known.values()].filter((child) => !this.store.get(child.uid));
    this.departed.push(...departed);
    return departed.flatMap((child) => this.under(Key.of(namespace, child.uid)));
  }

  private under(key: string): KubeObject[] {
    this.keys.push(key);
    return this.store.under(key);
  }
}
