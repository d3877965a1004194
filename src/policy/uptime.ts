/** Reading `uptime`: windows of days, hours and a time zone, such as `Mon-Fri 08:00-20:00 Europe/Berlin`. */

import type { Parsed, Uptime, Window } from '../model/policy.ts';
import { canonicalTimeZone, findTimeZone } from '../util/time-zones.ts';
import { ALL_DAY, formatMinute, type Hours, parseHours, TIME_OF_DAY } from './clock-times.ts';

const MAX_LENGTH = 1024;
const EXAMPLE_ZONE = 'Europe/Berlin';
const EXAMPLE = `Mon-Fri 08:00-20:00 ${EXAMPLE_ZONE}`;

const DAYS = ['Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];
const EVERY_DAY = DAYS.map((_, day) => day);

const DAY = String.raw`(mon(?:day)?|tue(?:s|sday)?|wed(?:s|nesday)?|thu(?:rs?|rsday)?|fri(?:day)?|sat(?:urday)?|sun(?:day)?)\b`;
const TO = String.raw`\s*(?:[-–—]|to\b)\s*`;
const TOKEN = new RegExp(
  String.raw`(?:${DAY}(?:${TO}${DAY})?|${TIME_OF_DAY}${TO}${TIME_OF_DAY}|([a-z][\w/+:-]*))[\s,;]*`,
  'giy',
);

/** `1-5 08:00-20:00`, with the days as cron counts them. */
const NUMBERED_DAYS = /^[0-7]-[0-7]\s+\d/;

/** Days, then hours, then a zone. Any of them may be missing. */
interface Clause {
  days: number[];
  hours: Hours[];
  zone?: Pick<Window, 'zone' | 'zoneName'>;
  /** Whether its days may be meant as two windows, of which only the second has hours. */
  mayBeTwo?: boolean;
}

export const dayName = (day: number): string => DAYS[day]?.slice(0, 3) ?? '';

/** A range may run over the weekend, as `Fri-Mon` does. */
function daysBetween(first: string, last = first): number[] {
  const [from = 0, to = 0] = [first, last].map((word) =>
    DAYS.findIndex((name) => name.toLowerCase().startsWith(word.slice(0, 3).toLowerCase())),
  );
  return Array.from({ length: ((to - from + 7) % 7) + 1 }, (_, offset) => (from + offset) % 7);
}

function parseZone(word: string): Parsed<Clause['zone']> {
  if (/^(utc|gmt)[+-]/i.test(word)) return { problem: 'an offset does not follow daylight saving' };
  const canonical = canonicalTimeZone(word);
  const zone = canonical && findTimeZone(canonical);
  if (!zone) return { problem: 'it has a word that is neither a day nor a time zone' };
  if (!/^(utc|gmt)$|.{5}/i.test(word))
    return { problem: 'an abbreviation stands for more than one time zone' };
  // The platform knows some zones by an older name, which the user would not recognise.
  return { value: { zone, zoneName: canonical.toLowerCase() === word.toLowerCase() ? canonical : word } };
}

function parseClauses(text: string): Parsed<Clause[]> {
  if (NUMBERED_DAYS.test(text)) return { problem: 'it starts with numbers that may be days or hours' };
  let clause: Clause = { days: [], hours: [] };
  const clauses = [clause];
  let consumed = 0;
  let previous = '';
  for (const [token, firstDay, lastDay, ...rest] of text.matchAll(TOKEN)) {
    const word = rest[6];
    consumed += token.length;
    if (!word && (clause.zone || (firstDay && (clause.hours.length > 0 || previous.includes(';')))))
      clauses.push((clause = { days: [], hours: [] }));
    if (firstDay) {
      const isListed = clause.days.length > 0 && /,\s/.test(previous);
      clause.days.push(...daysBetween(firstDay, lastDay));
      // `Sat,Sun, Mon-Fri 08:00-20:00`, but not `Mon, Wed-Fri 08:00-20:00`.
      clause.mayBeTwo = isListed && lastDay !== undefined && new Set(clause.days).size === DAYS.length;
    } else if (word) {
      const { value, problem } = parseZone(word);
      if (problem || clause.zone) return { problem: problem ?? 'a window has two time zones' };
      clause.zone = value;
    } else {
      const hours = parseHours(rest.slice(0, 3), rest.slice(3, 6));
      if (!hours.value) return hours;
      if (clause.mayBeTwo)
        return {
          problem: 'its first days may be whole days or have the hours of the last; give each their hours',
        };
      clause.hours.push(hours.value);
    }
    previous = token;
  }
  if (consumed < text.length) return { problem: `it cannot be read from character ${consumed + 1} on` };
  if (clauses.some(({ days, hours }) => days.length + hours.length === 0))
    return { problem: 'it has no days or hours' };
  if (new Set(clauses.map(({ days }) => days.length > 0)).size > 1)
    return { problem: 'some of its hours have no days before them' };
  return { value: clauses };
}

function formatDays(days: readonly number[]): string {
  const firsts = EVERY_DAY.filter((day) => days.includes(day) && !days.includes(day - 1));
  return firsts
    .map((first) => {
      const last = EVERY_DAY.find((day) => day >= first && !days.includes(day + 1)) ?? first;
      return last === first ? dayName(first) : `${dayName(first)}-${dayName(last)}`;
    })
    .join(',');
}

const formatWindow = ({ days, start, end, zoneName }: Omit<Window, 'zone'>): string =>
  `${formatDays(days)} ${formatMinute(start)}-${formatMinute(end)} ${zoneName}`;

export function parseUptime(text: string): Parsed<Uptime> {
  if (text.length > MAX_LENGTH) return { problem: `it is longer than ${MAX_LENGTH} characters` };
  const { value: clauses, problem } = parseClauses(text.trim());
  if (!clauses) return { problem: `${problem}; write it like ${EXAMPLE}` };
  // A zone that is the only one stands for all windows.
  const zones = clauses.flatMap(({ zone }) => zone ?? []);
  const common = new Set(zones.map(({ zoneName }) => zoneName)).size === 1 ? zones[0] : undefined;
  const windows = clauses.flatMap(({ days, hours, zone = common }) =>
    (hours.length > 0 ? hours : [ALL_DAY]).map((each) => ({
      days: EVERY_DAY.filter((day) => days.length === 0 || days.includes(day)),
      ...each,
      zoneName: EXAMPLE_ZONE,
      ...zone,
    })),
  );
  const clean = windows.map(formatWindow).join(', ');
  return windows.every((window): window is typeof window & Window => 'zone' in window)
    ? { value: { text: clean, windows } }
    : { problem: `it has a window with no time zone; write it like ${clean}` };
}
