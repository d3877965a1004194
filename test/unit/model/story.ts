/** A story is a random policy, and everything that happens to its cluster in some weeks. */
import fc from 'fast-check';
import { DAY, HOURS, STEP } from './calendar.ts';

export const STORY_MS = 14 * DAY;

type ValueOf<A> = A extends fc.Arbitrary<infer T> ? T : never;

const minutes = fc.constantFrom(5, 20, 45, 180, 600, 1500);
const deed = <const W, R extends object = object>(
  what: W,
  details?: { [K in keyof R]: fc.Arbitrary<R[K]> },
) => fc.record({ what: fc.constant(what), ...details }) as fc.Arbitrary<{ what: W } & R>;

const work = deed('work', { minutes, type: fc.constantFrom('SUBMISSION', 'DRIVER') });
const headFault = deed('head fault', { minutes, fault: fc.constantFrom('refusing', 'silent') });
const keep = deed('keep', { minutes });
/** Whoever suspends by hand comes back after so many minutes, and resumes. */
const suspend = deed('suspend', {
  minutes: fc.constantFrom(45, 600, 1500, 3000),
  by: fc.constantFrom('name', 'name', 'selection', 'patch', 'two patches', 'two patches'),
});
const resume = deed('resume', { by: fc.constantFrom('name', 'patch') });

const deeds = fc.oneof(work, headFault, keep, deed('clear hold'), suspend, resume);
export type Deed = ValueOf<typeof deeds>;

/** Few passes have anything to do, so chance alone would hardly ever disturb one of those. */
const mishaps = fc.oneof(
  { weight: 2, arbitrary: deed('none') },
  { weight: 1, arbitrary: deed('missed', { minutes }) },
  { weight: 4, arbitrary: deed('preceded', { by: fc.oneof(work, headFault, keep, suspend, suspend) }) },
  { weight: 2, arbitrary: deed('overtaken', { by: fc.oneof(keep, suspend, resume) }) },
  {
    weight: 3,
    arbitrary: deed('cut short', {
      writes: fc.integer({ min: 1, max: 4 }),
      /** Whether the controllers do nothing until the next pass or person, so that a head outlives its suspension. */
      stalls: fc.boolean(),
      next: fc.option(deeds, { freq: 3, nil: undefined }),
    }),
  },
);
export type Mishap = ValueOf<typeof mishaps>;

export const IDLE_TIMEOUTS = { '10m': 10, '90m': 90, '4 hours': 240, '1d': 1440 };

export const stories = (kueue: boolean, deletesServices: boolean) =>
  fc.record({
    kueue: fc.constant(kueue),
    deletesServices: fc.constant(deletesServices),
    /** Whether `enforce` is given the cluster's name. */
    named: fc.boolean(),
    /** A policy on the cluster has to win against another on the Namespace. */
    policyOn: fc.constantFrom('Namespace', 'RayCluster'),
    idleTimeout: fc.option(fc.constantFrom(...Object.keys(IDLE_TIMEOUTS)), { freq: 3, nil: undefined }),
    hours: fc.option(fc.constantFrom(...HOURS), { freq: 8, nil: undefined }),
    /** Each with the number of its step. */
    deeds: fc.array(fc.tuple(fc.noBias(fc.nat(STORY_MS / STEP)), deeds), {
      minLength: 5,
      maxLength: 20,
      size: 'max',
    }),
    /** One for each pass that has something to do, in order. */
    mishaps: fc.array(mishaps, { minLength: 10, maxLength: 40, size: 'max' }),
  });
export type Story = ValueOf<ReturnType<typeof stories>>;
