/** Reads what the targets need into one store, sharing every list and watch among them. */
import type { Api } from '../kube/api.ts';
import type { Kind } from '../model/objects.ts';
import type { Orphans, RayName, ReadError, Snapshot } from '../model/snapshot.ts';
import type { RecordedChild } from '../model/stored.ts';
import { CancelScope, unlessAborted } from '../util/cancellation.ts';
import { sleep } from '../util/concurrency.ts';
import {
  dependentsOf,
  eventNeedsOf,
  type ExtraReads,
  narrowQuery,
  type Need,
  needsOf,
  needsOfName,
  needsOfOrphans,
  wideQuery,
} from './needs.ts';
import { type Query, Reflector, type ReflectorContext } from './reflector.ts';
import { Resources } from './resources.ts';
import { hasRayKind, SnapshotBuilder } from './snapshots.ts';
import { READ_ERRORS, Store } from './store.ts';
import { trim, whole } from './trim.ts';

/** What one loop works on: a Ray object or, without a UID, the orphans that carry its name. */
export interface Target {
  readonly name: RayName;
  readonly uid?: string;
  /** The one that the object was found in. */
  readonly reflector?: Reflector;
}

export interface Observation {
  /** Undefined once the object is gone. */
  readonly seen?: Snapshot | Orphans;
  /** A change under any of these keys may change what is seen. */
  readonly keys: readonly string[];
}

export interface CacheOptions extends ExtraReads {
  readonly watch: boolean;
  readonly allNamespaces: boolean;
  /** Keep every field of what is read. */
  readonly whole?: boolean;
}

/** Past this many queries, one for each kind is cheaper than more of them. */
const MAX_NARROW_REFLECTORS = 40;

/** The most names in one selector. Proxies limit the length of a URL. */
const MAX_SELECTOR_VALUES = 20;

/** Past this many, one list of every namespace's RayJobs replaces further lists by namespace. */
const MAX_JOB_NAMESPACES = 20;

const needKey = ({ kind, namespace, label, value, unlabelled, name, reason }: Need): string =>
  `${kind}/${namespace}/${name ?? reason}/${label}${unlabelled ? '!=' : '='}${value}`;

export class Cache {
  readonly store = new Store();
  readonly resources: Resources;

  private readonly scope = new CancelScope();
  private readonly source: ReflectorContext;
  private readonly reflectors = new Map<string, Reflector>();
  private readonly reflectorByNeed = new Map<string, Reflector>();
  private readonly childrenSeen = new Map<string, Map<string, RecordedChild>>();
  private isWide = false;

  constructor(
    private readonly api: Api,
    private readonly options: CacheOptions,
  ) {
    const { signal } = this.scope;
    this.resources = new Resources(api, signal);
    this.source = {
      api,
      resources: this.resources,
      store: this.store,
      watch: options.watch,
      trim: options.whole ? whole : trim,
      signal,
    };
  }

  get namespace(): string | undefined {
    return this.options.allNamespaces ? undefined : this.api.namespace;
  }

  /** From now on, reads each kind whole instead of by target. */
  widen(): void {
    this.isWide = true;
  }

  reflector(query: Query): Reflector {
    const whole = JSON.stringify([query.kind, query.namespace, query.labelSelector, query.fieldSelector]);
    const key = query.selecting && !this.reflectors.has(whole) ? `${whole} selecting` : whole;
    const reflector = this.reflectors.get(key) ?? new Reflector(query, this.source);
    this.reflectors.set(key, reflector);
    return reflector;
  }

  reflectorOf(need: Need): Reflector | undefined {
    return this.reflectorByNeed.get(needKey(need));
  }

  /** Asks for what these objects will need, in the same round trip as the objects themselves. */
  prefetch(names: readonly RayName[]): void {
    this.startReflectors(names.flatMap((name) => needsOfName(name, this.options)));
  }

  /** Opens reflectors for the needs that have none, as few as will do. */
  private startReflectors(needs: readonly Need[]): void {
    const batches = new Map<string, Map<string, Need>>();
    for (const need of needs.filter((each) => !this.reflectorOf(each))) {
      const key = needKey(need.kind === 'Event' ? need : { ...need, value: undefined });
      batches.set(key, (batches.get(key) ?? new Map<string, Need>()).set(need.value ?? '', need));
    }
    const isLong = [...batches.values()].some((batch) => batch.size > MAX_SELECTOR_VALUES);
    if (isLong || this.reflectors.size + batches.size > MAX_NARROW_REFLECTORS) this.widen();
    for (const batch of batches.values()) {
      let reflector: Reflector | undefined;
      for (const need of batch.values()) {
        reflector ??= this.reflector(
          this.isWide && !this.staysNarrow(need)
            ? wideQuery(need, this.namespace)
            : narrowQuery(need, [...batch.keys()]),
        );
        this.reflectorByNeed.set(needKey(need), reflector);
      }
    }
  }

  /** Other namespaces may keep thousands of finished RayJobs, so the targets' own are read apart while they are few. */
  private staysNarrow({ selecting, namespace }: Need): boolean {
    // A prefetch for a whole fleet names no namespace.
    if (!selecting || namespace === '') return false;
    const ofJobs = [...this.reflectors.values()].filter(
      ({ query }) => query.kind === 'RayJob' && !query.labelSelector && !query.fieldSelector,
    );
    const isAllRead = ofJobs.some(({ query }) => query.namespace === undefined);
    return !isAllRead && ofJobs.length < MAX_JOB_NAMESPACES;
  }

  /** Whether the target has left the selection that it was found in, or is gone. */
  hasLeftSelection({ uid = '', reflector }: Target): boolean {
    return reflector?.query.labelSelector !== undefined && !reflector.has(uid);
  }

  /** The same target, read by its name. A watch with a selector reports a removed label as a deletion. */
  async followByName(target: Target, signal: AbortSignal): Promise<Target> {
    const { kind, namespace, name } = target.name;
    const reflector = this.reflector({ kind, namespace, fieldSelector: `metadata.name=${name}` });
    await unlessAborted(signal, reflector.firstList).catch(() => {});
    return { ...target, reflector };
  }

  observe(target: Target): Observation {
    const { needs, ...observation } = this.assemble(target);
    if (needs.every((need) => this.reflectorOf(need))) return observation;
    this.startReflectors(needs);
    return this.observe(target);
  }

  /**
   * Reads until the targets need nothing more: owners first, then what they turn out to own. Services get
   * only `serviceGraceMs` beyond the rest, since nothing about them may delay a suspension; Ingresses
   * and Events then get no time at all.
   */
  async sync(targets: readonly Target[], signal: AbortSignal, serviceGraceMs?: number): Promise<void> {
    const isAwaited = (kind: Kind) =>
      serviceGraceMs === undefined || !['Service', 'Ingress', 'Event'].includes(kind);
    const startAll = () => this.startReflectors(targets.flatMap((target) => this.assemble(target).needs));
    startAll();
    for (let covered = -1; covered < this.reflectorByNeed.size; startAll()) {
      covered = this.reflectorByNeed.size;
      await this.firstLists(isAwaited, signal);
    }
    if (serviceGraceMs !== undefined) await this.awaitLists(['Service'], serviceGraceMs, signal);
  }

  /** Waits for the first lists of these kinds, but only for so long. */
  async awaitLists(kinds: readonly Kind[], timeoutMs: number, signal: AbortSignal): Promise<void> {
    const grace = new CancelScope(signal);
    const listed = this.firstLists((kind) => kinds.includes(kind), signal);
    await Promise.race([listed, sleep(timeoutMs, grace.signal)]).finally(() => grace.cancel());
  }

  private firstLists(isWanted: (kind: Kind) => boolean, signal: AbortSignal): Promise<unknown> {
    const wanted = [...this.reflectors.values()].filter(({ query }) => isWanted(query.kind));
    return unlessAborted(signal, Promise.all(wanted.map(({ firstList }) => firstList)));
  }

  close(): void {
    this.scope.cancel();
  }

  private assemble(target: Target): Observation & { readonly needs: readonly Need[] } {
    const readErrors: Partial<Record<Kind, ReadError>> = {};
    const builder = new SnapshotBuilder(this.store, readErrors, this.resources.hasKueue, this.childrenSeen);
    const note = (reflector?: Reflector): void => {
      if (reflector?.readError && !readErrors[reflector.query.kind]?.permanent)
        readErrors[reflector.query.kind] = reflector.readError;
    };
    const checked = (needs: Need[]): Need[] => {
      for (const need of needs) note(this.reflectorOf(need));
      return needs;
    };
    if (target.uid === undefined) {
      const seen = builder.orphans(target.name);
      return { seen, keys: [READ_ERRORS, ...builder.keys], needs: checked(needsOfOrphans(seen)) };
    }

    const object = this.store.get(target.uid);
    if (!object || !hasRayKind(object)) return { keys: [], needs: [] };
    const seen = builder.snapshot(object);
    const { namespace } = object.metadata;
    note(target.reflector);
    const needs = checked([
      ...needsOf(seen, this.options),
      ...builder.departed.flatMap((child) => dependentsOf({ ...child, namespace })),
    ]);
    // Which Events are needed depends on the phase, and so is known only once the rest has been read.
    const isRead = needs.every((need) => this.reflectorOf(need));
    if (this.options.events && isRead) needs.push(...checked(eventNeedsOf(seen)));
    return { seen, keys: [READ_ERRORS, ...builder.keys], needs };
  }
}
