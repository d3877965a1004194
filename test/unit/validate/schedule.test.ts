import { expect, test } from 'vitest';
import { countRuns, parseSchedule } from '../../../src/validate/schedule.ts';

const runs = (schedule: string, after: string, until: string, zone?: string, limit = 10_000) =>
  countRuns(schedule, zone, Date.parse(after), Date.parse(until), limit);

// In 2026, January begins on a Thursday.
test.each([
  ['* * * * *', 31 * 24 * 60],
  ['5/20 9-10 * * *', 31 * 6],
  ['0 0 * * mon-FRI', 22],
  ['@weekly', 4],
  ['@monthly', 1],
  ['0 0 30 2 *', 0],
  // With both day fields set, either will do; a step makes * count as set.
  ['0 0 13 * 5', 6],
  ['0 0 ? * 5', 5],
  ['0 0 */30 * 5', 7],
  ['@every 90m', 496],
])('"%s" fires %i times in January 2026', (schedule, count) => {
  expect(runs(schedule, '2025-12-31T23:59:59Z', '2026-01-31T23:59:59Z', undefined, 1e6)).toBe(count);
});

test('counts the end of the span, and not its start', () => {
  expect(runs('@hourly', '2026-01-01T00:00:00Z', '2026-01-01T02:00:00Z')).toBe(2);
  expect(runs('@hourly', '2026-01-01T00:00:00Z', '2026-01-01T01:59:59.999Z')).toBe(1);
  expect(runs('@hourly', '2026-01-02T00:00:00Z', '2026-01-01T00:00:00Z')).toBe(0);
});

test('stops at the limit', () => {
  expect(runs('* * * * *', '1970-01-01', '9999-01-01')).toBe(10_000);
  expect(runs('@every 1ms', '2026-01-01', '2026-01-02', undefined, 7)).toBe(7);
});

test("keeps to the zone's wall clock", () => {
  expect(runs('0 9 * * *', '2026-01-01T03:29:00Z', '2026-01-01T03:30:00Z', 'Asia/Kolkata')).toBe(1);
  expect(runs('TZ=America/New_York 0 9 * * *', '2026-07-01T12:59:00Z', '2026-07-01T13:00:00Z')).toBe(1);
});

test('skips a time that daylight saving leaves out, and fires twice at one that it repeats', () => {
  expect(runs('30 2 * * *', '2026-03-28T12:00:00Z', '2026-03-29T12:00:00Z', 'Europe/Berlin')).toBe(0);
  expect(runs('30 2 * * *', '2026-10-24T12:00:00Z', '2026-10-25T12:00:00Z', 'Europe/Berlin')).toBe(2);
  expect(runs('@hourly', '2026-01-01T00:00:00Z', '2027-01-01T00:00:00Z', 'Europe/Berlin')).toBe(365 * 24);
});

test.each([
  ['* * * *', undefined],
  ['TZ=UTC', undefined],
  ['@daily', 'Mars/Olympus'],
  ['@daily', ''],
])('has no count for "%s" in the zone %j', (schedule, zone) => {
  expect(runs(schedule, '2026-01-01', '2026-02-01', zone)).toBeUndefined();
});

test('says which field is wrong', () => {
  expect(parseSchedule('0 0 * * 7')).toEqual({ type: 'refused', reason: 'the day of the week takes 0 to 6' });
});
