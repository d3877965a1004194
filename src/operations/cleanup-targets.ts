/** What `cleanup` looks at beyond the targets themselves. */
import type { Observer, Subject } from '../cache/cache.ts';
import { byName, type Missing, type Selection, subjectOf } from '../cache/select.ts';
import { Key } from '../cache/store.ts';
import { RAY_KINDS } from '../model/objects.ts';
import type { Targets } from '../model/request.ts';
import type { RayName } from '../model/snapshot.ts';
import { whyKept } from '../ray/keep-until.ts';
import { Label } from '../ray/names.ts';
import { formerOwnerOf } from '../ray/plan/orphans.ts';
import { unlessAborted } from '../util/cancellation.ts';

/** Each RayCronJob is followed by its jobs, which can finish, be suspended or get stuck like any other. */
export function withCronJobsJobs(
  observer: Observer,
  subjects: readonly Subject[],
  areNamed: boolean,
  now: number,
): Subject[] {
  const named = new Set(subjects.map(({ uid }) => uid));
  return subjects.flatMap((subject) => {
    const { seen } = subject.name.kind === 'RayCronJob' ? observer.observe(subject) : {};
    if (!seen || !('object' in seen) || subject.uid === undefined) return subject;
    if (!areNamed && whyKept(seen.object, now)) return subject;
    const jobs = seen.children.map(({ object }) => object).filter(({ metadata }) => !named.has(metadata.uid));
    const feed = observer.feedOf({
      kind: 'RayJob',
      namespace: subject.name.namespace,
      label: Label.cronJob,
      value: subject.name.name,
    });
    return [subject, ...jobs.map((job) => subjectOf(job, feed ?? subject.feed)).toSorted(byName)];
  });
}

/** A named object that is gone is no error if it has left orphans. */
async function orphansOfMissing(
  observer: Observer,
  targets: Targets,
  missing: Missing,
  signal: AbortSignal,
): Promise<Subject[]> {
  const isBare = targets.names?.some(({ kind, name }) => !kind && name === missing.name.name);
  const subjects = (isBare ? RAY_KINDS : [missing.name.kind]).map((kind): Subject => ({
    name: { ...missing.name, kind },
  }));
  await observer.settle(subjects, signal);
  return subjects.filter(({ name }) => observer.store.under(Key.orphans(name)).length > 0);
}

/** Adds the names that ownerless Pods and Services carry. Whether those are gone is read afresh later. */
export async function withOrphans(
  observer: Observer,
  targets: Targets,
  selection: Selection,
  signal: AbortSignal,
): Promise<Selection> {
  if (targets.names) {
    const found = await Promise.all(
      selection.missing.map((each) => (each.absent ? orphansOfMissing(observer, targets, each, signal) : [])),
    );
    const missing = selection.missing.filter((_, index) => found[index]?.length === 0);
    return { ...selection, missing, subjects: [...selection.subjects, ...found.flat()] };
  }

  observer.widen();
  const { namespace } = observer;
  const feeds = [
    observer.feed({
      kind: 'Pod',
      namespace,
      labelSelector: [Label.cluster, targets.selector].filter(Boolean).join(),
    }),
    observer.feed({ kind: 'Service', namespace, labelSelector: targets.selector }),
  ];
  await unlessAborted(signal, Promise.all(feeds.map((feed) => feed.tried)));
  const living = new Set(selection.subjects.map(({ name }) => Key.orphans(name)));
  const owners = new Map<string, RayName>();
  for (const object of feeds.flatMap((feed) => feed.objects())) {
    const owner = (object.kind === 'Pod' || object.kind === 'Service') && formerOwnerOf(object);
    if (owner && targets.kinds.includes(owner.kind) && !living.has(Key.orphans(owner)))
      owners.set(Key.orphans(owner), owner);
  }
  const orphans = [...owners.values()].map((name): Subject => ({ name })).toSorted(byName);
  const unread = feeds.flatMap(({ error }) => (error ? `orphans may be missed: ${error.message}` : []));
  return {
    ...selection,
    subjects: [...selection.subjects, ...orphans],
    warnings: [...selection.warnings, ...unread],
  };
}
