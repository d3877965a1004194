/** Cron schedules as robfig/cron v3's standard parser reads them, which is the one the operator uses. */
import { DAY_MS, MINUTE_MS, parseGoDuration } from '../util/duration.ts';
import { findTimeZone, type TimeZone } from '../util/time-zones.ts';
import { parseInteger } from './formats.ts';

const SECOND_MS = 1000;

interface FieldSyntax {
  readonly label: string;
  readonly min: number;
  readonly max: number;
  readonly names?: readonly string[];
}

const FIELDS: readonly FieldSyntax[] = [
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

interface ParsedField {
  readonly values: ReadonlySet<number>;
  /** Written as `*` or `?`. If neither day field is, a day needs to match only one of them. */
  readonly isWildcard: boolean;
}

interface Calendar {
  readonly type: 'calendar';
  /** Counted from local midnight. */
  readonly timesOfDayMs: readonly number[];
  readonly days: ParsedField;
  readonly months: ParsedField;
  readonly weekdays: ParsedField;
  readonly zone?: TimeZone;
}

type Schedule =
  | Calendar
  | { readonly type: 'interval'; readonly intervalMs: number }
  | { readonly type: 'refused'; readonly reason: string };

function parseValue(text: string, syntax: FieldSyntax): number {
  const named = syntax.names?.indexOf(text.toLowerCase()) ?? -1;
  return named >= 0 ? syntax.min + named : parseInteger(text);
}

function parseField(text: string, syntax: FieldSyntax): ParsedField | undefined {
  const values = new Set<number>();
  let isWildcard = false;
  for (const range of text.split(',').filter((each) => each !== '')) {
    const [span = '', stepText, ...moreSteps] = range.split('/');
    const [low = '', high, ...moreBounds] = span.split('-');
    const isStar = low === '*' || low === '?';
    const step = stepText === undefined ? 1 : parseInteger(stepText);
    const start = isStar ? syntax.min : parseValue(low, syntax);
    // `5/15` runs from 5 to the end.
    const isOpenEnded = isStar || (high === undefined && stepText !== undefined);
    const end = isOpenEnded ? syntax.max : parseValue(high ?? low, syntax);
    if (moreSteps.length > 0 || (!isStar && moreBounds.length > 0)) return undefined;
    if (!(syntax.min <= start && start <= end && end <= syntax.max && step > 0)) return undefined;
    for (let value = start; value <= end; value += step) values.add(value);
    isWildcard ||= isStar && step === 1;
  }
  return { values, isWildcard };
}

function parseCalendar(text: string): Schedule {
  const fields = text.split(/\s+/).filter((field) => field !== '');
  if (fields.length !== FIELDS.length) return refused(`it needs 5 fields, and has ${fields.length}`);
  const parsed = FIELDS.map((syntax, index) => parseField(fields[index] ?? '', syntax));
  const [minutes, hours, days, months, weekdays] = parsed;
  if (!minutes || !hours || !days || !months || !weekdays) {
    const wrong = FIELDS.filter((_, index) => !parsed[index]);
    return refused(wrong.map(({ label, min, max }) => `the ${label} takes ${min} to ${max}`).join(', '));
  }
  const timesOfDayMs = [...hours.values].flatMap((hour) =>
    [...minutes.values].map((minute) => (hour * 60 + minute) * MINUTE_MS),
  );
  return { type: 'calendar', timesOfDayMs, days, months, weekdays };
}

function parseDescriptor(text: string): Schedule {
  const fields = DESCRIPTORS.get(text);
  if (fields) return parseCalendar(fields);
  if (!text.startsWith('@every ')) return refused('there is no such descriptor');
  const seconds = Math.floor(parseGoDuration(text.slice('@every '.length)) / 1000);
  if (Number.isNaN(seconds)) return refused('@every takes a duration in h, m and s');
  return { type: 'interval', intervalMs: Math.max(1, seconds) * SECOND_MS };
}

function refused(reason: string): Schedule {
  return { type: 'refused', reason };
}

export function parseSchedule(text: string): Schedule {
  const [prefix, zoneName] = /^(?:CRON_)?TZ=([^ ]*) /.exec(text) ?? [];
  const rest = prefix ? text.slice(prefix.length).trim() : text;
  const schedule = rest.startsWith('@') ? parseDescriptor(rest) : parseCalendar(rest);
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
  const either = !days.isWildcard && !weekdays.isWildcard;
  return months.values.has(date.getUTCMonth() + 1) && (either ? day || weekday : day && weekday);
}

/** Trying one leap year is enough: it has every date, and every weekday in every month. */
export function canFire(calendar: Calendar): boolean {
  const leapYear = Array.from({ length: 366 }, (_, day) => Date.UTC(2024, 0, 1 + day));
  return calendar.timesOfDayMs.length > 0 && leapYear.some((midnight) => matchesDay(calendar, midnight));
}

/** The runs in `(from, to]`, which are local times written as if they were UTC. */
function countOnWallClock(calendar: Calendar, from: number, to: number): number {
  let count = 0;
  for (let midnight = Math.floor(from / DAY_MS) * DAY_MS; midnight <= to; midnight += DAY_MS) {
    if (!matchesDay(calendar, midnight)) continue;
    count += calendar.timesOfDayMs.filter((time) => from < midnight + time && midnight + time <= to).length;
  }
  return count;
}

/** The last instant up to `to` with the UTC offset of `from`. No zone changes its offset twice in a week. */
function endOfOffset(offsetMsAt: TimeZone, from: number, to: number): number {
  const offsetMs = offsetMsAt(from);
  if (offsetMsAt(to) === offsetMs) return to;
  let [same, changed] = [from, to];
  while (changed - same > 1) {
    const middle = Math.floor((same + changed) / 2);
    if (offsetMsAt(middle) === offsetMs) same = middle;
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
    const start = Math.floor(after / SECOND_MS) * SECOND_MS;
    return Math.min(limit, Math.max(0, Math.floor((until - start) / parsed.intervalMs)));
  }
  if (!canFire(parsed)) return 0;

  const zone = parsed.zone ?? statedZone;
  let count = 0;
  for (let from = after; from < until && count < limit;) {
    const to = endOfOffset(zone, from + 1, Math.min(until, from + 7 * DAY_MS));
    const offsetMs = zone(to);
    count += countOnWallClock(parsed, from + offsetMs, to + offsetMs);
    from = to;
  }
  return Math.min(count, limit);
}
