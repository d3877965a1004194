/** Cron schedules as robfig/cron v3's standard parser reads them, which is the one the operator uses. */
import { parseGoDuration } from '../util/duration.ts';
import { parseInteger } from './formats.ts';
import { findTimeZone, type TimeZone } from './time-zones.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const DAY = 24 * 60 * MINUTE;

interface Unit {
  readonly label: string;
  readonly min: number;
  readonly max: number;
  readonly names?: readonly string[];
}

const UNITS: readonly Unit[] = [
  { label: 'minute', min: 0, max: 59 },
  { label: 'hour', min: 0, max: 23 },
  { label: 'day of the month', min: 1, max: 31 },
  { label: 'month', min: 1, max: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { label: 'day of the week', min: 0, max: 6, names: 'sun mon tue wed thu fri sat'.split(' ') },
];

const DESCRIPTORS = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);

interface Choice {
  readonly values: ReadonlySet<number>;
  /** Written as `*` or `?`, which changes how the two day fields combine. */
  readonly wild: boolean;
}

export interface Calendar {
  readonly type: 'calendar';
  /** Milliseconds after local midnight. */
  readonly times: readonly number[];
  readonly days: Choice;
  readonly months: Choice;
  readonly weekdays: Choice;
  readonly zone?: TimeZone;
}

export type Schedule =
  | Calendar
  | { readonly type: 'interval'; readonly milliseconds: number }
  | { readonly type: 'refused'; readonly reason: string };

function parseValue(text: string, unit: Unit): number {
  const named = unit.names?.indexOf(text.toLowerCase()) ?? -1;
  return named >= 0 ? unit.min + named : parseInteger(text);
}

function parseChoice(text: string, unit: Unit): Choice | undefined {
  const values = new Set<number>();
  let wild = false;
  for (const range of text.split(',').filter((each) => each !== '')) {
    const [span = '', stepText, ...moreSteps] = range.split('/');
    const [low = '', high, ...moreBounds] = span.split('-');
    const star = low === '*' || low === '?';
    const step = stepText === undefined ? 1 : parseInteger(stepText);
    const start = star ? unit.min : parseValue(low, unit);
    // `5/15` runs from 5 to the end.
    const open = star || (high === undefined && stepText !== undefined);
    const end = open ? unit.max : parseValue(high ?? low, unit);
    if (moreSteps.length > 0 || (!star && moreBounds.length > 0)) return undefined;
    if (!(unit.min <= start && start <= end && end <= unit.max && step > 0)) return undefined;
    for (let value = start; value <= end; value += step) values.add(value);
    wild ||= star && step === 1;
  }
  return { values, wild };
}

function parseFields(text: string): Schedule {
  const fields = text.split(/\s+/).filter((field) => field !== '');
  if (fields.length !== UNITS.length) return refused(`it needs 5 fields, and has ${fields.length}`);
  const choices = UNITS.map((unit, index) => parseChoice(fields[index] ?? '', unit));
  const [minutes, hours, days, months, weekdays] = choices;
  if (!minutes || !hours || !days || !months || !weekdays) {
    const wrong = UNITS.filter((_, index) => !choices[index]);
    return refused(wrong.map(({ label, min, max }) => `the ${label} takes ${min} to ${max}`).join(', '));
  }
  const times = [...hours.values].flatMap((hour) =>
    [...minutes.values].map((minute) => (hour * 60 + minute) * MINUTE),
  );
  return { type: 'calendar', times, days, months, weekdays };
}

function parseDescriptor(text: string): Schedule {
  const fields = DESCRIPTORS.get(text);
  if (fields) return parseFields(fields);
  if (!text.startsWith('@every ')) return refused('there is no such descriptor');
  const seconds = Math.floor(parseGoDuration(text.slice('@every '.length)) / 1000);
  if (Number.isNaN(seconds)) return refused('@every takes a duration in h, m and s');
  return { type: 'interval', milliseconds: Math.max(1, seconds) * SECOND };
}

function refused(reason: string): Schedule {
  return { type: 'refused', reason };
}

export function parseSchedule(text: string): Schedule {
  const [prefix, zoneName] = /^(?:CRON_)?TZ=([^ ]*) /.exec(text) ?? [];
  const rest = prefix ? text.slice(prefix.length).trim() : text;
  const schedule = rest.startsWith('@') ? parseDescriptor(rest) : parseFields(rest);
  if (zoneName === undefined) return schedule;
  const zone = findTimeZone(zoneName);
  if (!zone) return refused('its time zone is unknown');
  return schedule.type === 'calendar' ? { ...schedule, zone } : schedule;
}

/** `midnight` is a local date, written as if it were UTC. */
function matchesDay({ days, months, weekdays }: Calendar, midnight: number): boolean {
  const date = new Date(midnight);
  const day = days.values.has(date.getUTCDate());
  const weekday = weekdays.values.has(date.getUTCDay());
  const either = !days.wild && !weekdays.wild;
  return months.values.has(date.getUTCMonth() + 1) && (either ? day || weekday : day && weekday);
}

/** A leap year has every date, and one that falls on a chosen weekday in every month. */
export function canFire(calendar: Calendar): boolean {
  const leapYear = Array.from({ length: 366 }, (_, day) => Date.UTC(2024, 0, 1 + day));
  return calendar.times.length > 0 && leapYear.some((midnight) => matchesDay(calendar, midnight));
}

/** The runs in `(from, to]`, both on the wall clock. */
function countOnWallClock(calendar: Calendar, from: number, to: number): number {
  let count = 0;
  for (let midnight = Math.floor(from / DAY) * DAY; midnight <= to; midnight += DAY) {
    if (!matchesDay(calendar, midnight)) continue;
    count += calendar.times.filter((time) => from < midnight + time && midnight + time <= to).length;
  }
  return count;
}

/** The last instant up to `to` that has the offset of `from`. No zone changes twice in a week. */
function endOfOffset(zone: TimeZone, from: number, to: number): number {
  const offset = zone(from);
  if (zone(to) === offset) return to;
  let [same, changed] = [from, to];
  while (changed - same > 1) {
    const middle = Math.floor((same + changed) / 2);
    if (zone(middle) === offset) same = middle;
    else changed = middle;
  }
  return same;
}

/**
 * How often a schedule fires in `(after, until]`, up to `limit`; undefined if the operator would refuse it
 * or its zone. As in robfig/cron, a time that daylight saving skips does not fire, and one that it repeats
 * fires twice.
 */
export function countRuns(
  schedule: string,
  timeZone: string | undefined,
  after: number,
  until: number,
  limit: number,
): number | undefined {
  const parsed = parseSchedule(schedule);
  const statedZone = timeZone === '' ? undefined : findTimeZone(timeZone ?? 'UTC');
  if (parsed.type === 'refused' || !statedZone) return undefined;
  if (parsed.type === 'interval') {
    const start = Math.floor(after / SECOND) * SECOND;
    return Math.min(limit, Math.max(0, Math.floor((until - start) / parsed.milliseconds)));
  }
  if (!canFire(parsed)) return 0;

  const zone = parsed.zone ?? statedZone;
  let count = 0;
  for (let from = after; from < until && count < limit;) {
    const to = endOfOffset(zone, from + 1, Math.min(until, from + 7 * DAY));
    const offset = zone(to);
    count += countOnWallClock(parsed, from + offset, to + offset);
    from = to;
  }
  return Math.min(count, limit);
}
