/** From the targets on a command line to the objects that they mean. */
import { ApiError } from '../kube/errors.ts';
import { RAY_KINDS, type RayKind, type RayObject } from '../model/objects.ts';
import type { NamedTarget, Targets } from '../model/request.ts';
import type { RayName } from '../model/snapshot.ts';
import { nameOf, rayOwnerOf, refOf } from '../ray/meta.ts';
import { unlessAborted } from '../util/cancellation.ts';
import { UserError } from '../util/errors.ts';
import type { Observer, Subject } from './cache.ts';
import type { Feed } from './reflector.ts';
import { TYPES } from './resources.ts';
import { isRayObject } from './snapshots.ts';

/** A name that means no one object. */
export interface Missing {
  readonly name: RayName;
  readonly message: string;
  /** True if it was seen not to exist, rather than unreadable or ambiguous. */
  readonly absent: boolean;
}

export interface Selection {
  readonly subjects: Subject[];
  readonly missing: Missing[];
  /** Kinds that a selection had to leave out, and why. */
  readonly warnings: string[];
}

export interface SelectOptions {
  readonly signal: AbortSignal;
  /** Whether what the targets own will be wanted, and can be asked for in the same round trip. */
  readonly prefetch: boolean;
}

/** Up to this many targets are read one by one. */
const FEW = 10;

const OTHER_KINDS = RAY_KINDS.filter((kind) => kind !== 'RayCluster');

const objectsIn = (feed: Feed): RayObject[] => feed.objects().filter(isRayObject);

export const subjectOf = (object: RayObject, feed: Feed): Subject => ({
  uid: object.metadata.uid,
  feed,
  name: nameOf(object),
});

export const byName = (a: { name: RayName }, b: { name: RayName }): number => {
  const [left, right] = [a, b].map(({ name }) => `${name.namespace} ${refOf(name)}`) as [string, string];
  return left < right ? -1 : Number(left > right);
};

const isForbidden = (feed: Feed): boolean => feed.error instanceof ApiError && feed.error.status === 403;

function notInstalled(kind: RayKind): string {
  const cause = `this cluster does not serve ${TYPES[kind].plural}.ray.io/v1`;
  return kind === 'RayCronJob'
    ? `${cause}, which came with KubeRay 1.6`
    : `${cause}, so KubeRay is not installed; install it, or choose another cluster with --context`;
}

/** Waits for the first lists, and stops the command on any fault but a missing permission. */
async function read(feeds: readonly Feed[], signal: AbortSignal): Promise<void> {
  await unlessAborted(signal, Promise.all(feeds.map((feed) => feed.tried)));
  const broken = feeds.find((feed) => feed.error && !isForbidden(feed));
  if (broken) throw broken.error;
}

function requireKubeRay(feeds: readonly Feed[]): void {
  const [first] = feeds;
  if (first && feeds.every((feed) => feed.unserved))
    throw new UserError(notInstalled(first.query.kind as RayKind));
}

async function selectNamed(
  observer: Observer,
  names: readonly NamedTarget[],
  options: SelectOptions,
): Promise<() => Selection> {
  const namespace = observer.namespace ?? '';
  if (names.length > FEW) observer.widen();
  const feedFor = (kind: RayKind, name: string) =>
    observer.feed({
      kind,
      namespace,
      fieldSelector: names.length > FEW ? undefined : `metadata.name=${name}`,
    });
  const find = (kind: RayKind, name: string): Subject[] => {
    const feed = feedFor(kind, name);
    return objectsIn(feed).flatMap((object) =>
      object.metadata.name === name ? subjectOf(object, feed) : [],
    );
  };

  const guesses = names.map(({ kind = 'RayCluster', name }): RayName => ({ kind, namespace, name }));
  const first = guesses.map(({ kind, name }) => feedFor(kind, name));
  if (options.prefetch) observer.prefetch(guesses);
  await read(first, options.signal);
  requireKubeRay(first);

  // An unreadable RayCluster may exist, so a bare name then means no other kind either.
  const kindsOf = ({ kind, name }: NamedTarget): readonly RayKind[] =>
    kind || feedFor('RayCluster', name).error || find('RayCluster', name).length > 0
      ? [kind ?? 'RayCluster']
      : OTHER_KINDS;
  const searches = names.map((target) => ({ ...target, kinds: kindsOf(target) }));
  await read(
    searches.flatMap(({ kinds, name }) => kinds.map((kind) => feedFor(kind, name))),
    options.signal,
  );

  return () => {
    const subjects = new Map<string | undefined, Subject>();
    const missing: Missing[] = [];
    for (const { kind, kinds, name } of searches) {
      const found = kinds.flatMap((each) => find(each, name));
      const error = kinds.map((each) => feedFor(each, name).error).find(Boolean);
      const miss = (message: string, absent = false) =>
        missing.push({ name: { kind: kind ?? 'RayCluster', namespace, name }, message, absent });
      if (found.length > 1)
        miss(`"${name}" is ambiguous; name one of ${found.map((each) => refOf(each.name)).join(', ')}`);
      else if (found[0]) subjects.set(found[0].uid, found[0]);
      else if (error)
        miss(
          kind || kinds.length === 1
            ? error.message
            : `no RayCluster is named "${name}", and ${error.message}`,
        );
      else if (kind && feedFor(kind, name).unserved) miss(notInstalled(kind));
      else
        miss(
          `${kind ?? 'Ray object'} "${name}" not found in namespace ${namespace}; kubectl ray status -A lists what there is`,
          true,
        );
    }
    return { subjects: [...subjects.values()], missing, warnings: [] };
  };
}

async function selectAll(
  observer: Observer,
  kinds: readonly RayKind[],
  selector: string | undefined,
  options: SelectOptions,
): Promise<() => Selection> {
  const feeds = kinds.map((kind) =>
    observer.feed({ kind, namespace: observer.namespace, labelSelector: selector }),
  );
  if (selector === undefined) {
    observer.widen();
    if (options.prefetch) observer.prefetch([{ kind: 'RayCluster', namespace: '', name: 'any' }]);
  }
  await read(feeds, options.signal);
  requireKubeRay(feeds);
  const forbidden = feeds.filter(isForbidden);
  if (forbidden[0] && feeds.every((feed) => feed.error || feed.unserved)) throw forbidden[0].error;

  // A child whose owner is gone, and which is stuck deleting, would otherwise be shown nowhere.
  const isTopLevel = (object: RayObject): boolean => {
    const owner = rayOwnerOf(object);
    if (!owner) return true;
    const owners = feeds.find(({ query }) => query.kind === owner.kind);
    const ownerIsGone =
      selector === undefined && owners !== undefined && !owners.gap && !observer.store.get(owner.uid);
    return ownerIsGone && object.metadata.deletionTimestamp !== undefined;
  };
  return () => {
    const subjects = feeds.flatMap((feed) =>
      objectsIn(feed)
        .filter(isTopLevel)
        .map((object) => subjectOf(object, feed)),
    );
    if (subjects.length > FEW || new Set(subjects.map(({ name }) => name.namespace)).size > 2)
      observer.widen();
    const warnings = forbidden.map(({ query, error }) => `${query.kind}s are left out: ${error?.message}`);
    return { subjects: subjects.toSorted(byName), missing: [], warnings };
  };
}

/** Reads the targets, and gives a function that says what they mean at the time of each call. */
export function select(
  observer: Observer,
  targets: Targets,
  options: SelectOptions,
): Promise<() => Selection> {
  // Its answer is needed as soon as the targets' UIDs are known; if it fails, their feed asks again.
  if (options.prefetch) observer.resources.typeOf('Workload').catch(() => {});
  return targets.names
    ? selectNamed(observer, targets.names, options)
    : selectAll(observer, targets.kinds, targets.selector, options);
}

export const spansNamespaces = (targets: Targets): boolean => !targets.names && targets.allNamespaces;
