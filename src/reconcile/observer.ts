/** Reads what the targets need, sharing every list and watch among them. */
import type { Api } from '../kube/api.ts';
import type { Kind } from '../model/objects.ts';
import type { Gap, Orphans, RayName, Snapshot } from '../model/snapshot.ts';
import type { RecordedChild } from '../model/stored.ts';
import { before, pause, Scope } from './async.ts';
import { Feed, type Query, type Source } from './feed.ts';
import {
  eventNeedsOf,
  type Interests,
  narrowQuery,
  type Need,
  needsOf,
  needsOfName,
  needsOfOrphans,
  wideQuery,
} from './needs.ts';
import { Resources } from './resources.ts';
import { Assembly, isRayObject } from './snapshots.ts';
import { GAPS, Store } from './store.ts';

/** A Ray object, with the feed that it was found in; or the name that orphans carry. */
export type Subject =
  | { readonly uid: string; readonly feed: Feed; readonly name: RayName }
  | { readonly uid?: undefined; readonly name: RayName };

export interface Observation {
  /** Undefined once the object is gone. */
  readonly seen?: Snapshot | Orphans;
  /** A change under any of these keys may change what is seen. */
  readonly keys: readonly string[];
}

export interface ObserverOptions extends Interests {
  readonly watch: boolean;
  readonly allNamespaces: boolean;
}

/** Past this many queries, one for each kind is cheaper than more of them. */
const MOST_NARROW_FEEDS = 40;

/** The most names in one selector. Proxies limit the length of a URL. */
const LONGEST_SELECTOR = 20;

const needKey = ({ kind, namespace, label, value, strays, name }: Need): string =>
  `${kind}/${namespace}/${name}/${label}${strays ? '!=' : '='}${value}`;

export class Observer {
  readonly store = new Store();
  readonly resources: Resources;

  private readonly scope = new Scope();
  private readonly source: Source;
  private readonly feeds = new Map<string, Feed>();
  private readonly feedByNeed = new Map<string, Feed>();
  private readonly childrenSeen = new Map<string, Map<string, RecordedChild>>();
  private isWide = false;

  constructor(
    private readonly api: Api,
    private readonly options: ObserverOptions,
  ) {
    const { signal } = this.scope;
    this.resources = new Resources(api, signal);
    this.source = { api, resources: this.resources, store: this.store, watch: options.watch, signal };
  }

  get namespace(): string | undefined {
    return this.options.allNamespaces ? undefined : this.api.namespace;
  }

  /** From now on, reads each kind whole instead of by target. */
  widen(): void {
    this.isWide = true;
  }

  feed(query: Query): Feed {
    const key = JSON.stringify([query.kind, query.namespace, query.labelSelector, query.fieldSelector]);
    const feed = this.feeds.get(key) ?? new Feed(query, this.source);
    this.feeds.set(key, feed);
    return feed;
  }

  feedOf(need: Need): Feed | undefined {
    return this.feedByNeed.get(needKey(need));
  }

  /** Asks for what these objects will need, in the same round trip as the objects themselves. */
  prefetch(names: readonly RayName[]): void {
    const borrowers = (name: RayName): Need[] =>
      this.options.borrowers && name.kind === 'RayCluster'
        ? [{ kind: 'RayJob', namespace: name.namespace }]
        : [];
    const ingresses = ({ kind, namespace }: RayName): Need[] =>
      kind === 'RayCronJob' ? [] : [{ kind: 'Ingress', namespace }];
    this.cover(names.flatMap((name) => [...needsOfName(name), ...borrowers(name), ...ingresses(name)]));
  }

  /** Opens feeds for the needs that have none, as few as will do. */
  private cover(needs: readonly Need[]): void {
    const batches = new Map<string, Map<string, Need>>();
    for (const need of needs.filter((each) => !this.feedOf(each))) {
      const key = needKey(need.kind === 'Event' ? need : { ...need, value: undefined });
      batches.set(key, (batches.get(key) ?? new Map<string, Need>()).set(need.value ?? '', need));
    }
    const isLong = [...batches.values()].some((batch) => batch.size > LONGEST_SELECTOR);
    if (isLong || this.feeds.size + batches.size > MOST_NARROW_FEEDS) this.widen();
    for (const batch of batches.values()) {
      let feed: Feed | undefined;
      for (const need of batch.values()) {
        feed ??= this.feed(
          this.isWide ? wideQuery(need, this.namespace) : narrowQuery(need, [...batch.keys()]),
        );
        this.feedByNeed.set(needKey(need), feed);
      }
    }
  }

  /** Whether the subject has left the selection that it was found in, or is gone. */
  hasLeft(subject: Subject): boolean {
    return (
      subject.uid !== undefined &&
      subject.feed.query.labelSelector !== undefined &&
      !subject.feed.has(subject.uid)
    );
  }

  /** The same subject, read by its name. A selector's watch tells of a removed label as of a deletion. */
  async followByName(subject: Subject, signal: AbortSignal): Promise<Subject> {
    if (subject.uid === undefined) return subject;
    const { kind, namespace, name } = subject.name;
    const feed = this.feed({ kind, namespace, fieldSelector: `metadata.name=${name}` });
    await before(signal, feed.tried).catch(() => {});
    return { ...subject, feed };
  }

  observe(subject: Subject): Observation {
    const { needs, ...observation } = this.assemble(subject);
    if (needs.every((need) => this.feedOf(need))) return observation;
    this.cover(needs);
    return this.observe(subject);
  }

  /**
   * Reads until the subjects need nothing more: owners first, then what they turn out to own. Services get
   * only `serviceGrace` beyond the rest, since nothing about them may delay a suspension; Ingresses
   * and Events then get no time at all.
   */
  async settle(subjects: readonly Subject[], signal: AbortSignal, serviceGrace?: number): Promise<void> {
    const isAwaited = (kind: Kind) =>
      serviceGrace === undefined || !['Service', 'Ingress', 'Event'].includes(kind);
    const coverAll = () => this.cover(subjects.flatMap((subject) => this.assemble(subject).needs));
    coverAll();
    for (let covered = -1; covered < this.feedByNeed.size; coverAll()) {
      covered = this.feedByNeed.size;
      await this.firstLists(isAwaited, signal);
    }
    if (serviceGrace !== undefined) await this.awaitLists(['Service'], serviceGrace, signal);
  }

  /** Waits for the first lists of these kinds, but only for so long. */
  async awaitLists(kinds: readonly Kind[], timeoutMs: number, signal: AbortSignal): Promise<void> {
    const grace = new Scope(signal);
    const listed = this.firstLists((kind) => kinds.includes(kind), signal);
    await Promise.race([listed, pause(timeoutMs, grace.signal)]).finally(() => grace.end());
  }

  private firstLists(isWanted: (kind: Kind) => boolean, signal: AbortSignal): Promise<unknown> {
    const feeds = [...this.feeds.values()].filter(({ query }) => isWanted(query.kind));
    return before(signal, Promise.all(feeds.map((feed) => feed.tried)));
  }

  close(): void {
    this.scope.end();
  }

  private assemble(subject: Subject): Observation & { readonly needs: readonly Need[] } {
    const gaps: Partial<Record<Kind, Gap>> = {};
    const assembly = new Assembly(this.store, gaps, this.resources.hasKueue, this.childrenSeen);
    const note = (feed?: Feed): void => {
      if (feed?.gap && !gaps[feed.query.kind]?.lasting) gaps[feed.query.kind] = feed.gap;
    };
    const checked = (needs: Need[]): Need[] => {
      for (const need of needs) note(this.feedOf(need));
      return needs;
    };
    if (subject.uid === undefined) {
      const seen = assembly.orphans(subject.name);
      return { seen, keys: [GAPS, ...assembly.keys], needs: checked(needsOfOrphans(seen)) };
    }

    const object = this.store.get(subject.uid);
    if (!object || !isRayObject(object)) return { keys: [], needs: [] };
    const seen = assembly.snapshot(object);
    const { namespace } = object.metadata;
    note(subject.feed);
    const needs = checked([
      ...needsOf(seen, this.options),
      ...assembly.departed.flatMap((child) => needsOfName({ ...child, namespace })),
    ]);
    // Whether there is trouble to explain shows only once the rest has been read.
    const isRead = needs.every((need) => this.feedOf(need));
    if (this.options.events && isRead) needs.push(...checked(eventNeedsOf(seen)));
    return { seen, keys: [GAPS, ...assembly.keys], needs };
  }
}
