import { describe, expect, test } from 'vitest';
import { parseUptime } from '../../../src/policy/uptime.ts';
import { periodAt, wallTimeOf } from '../../../src/policy/windows.ts';

/** Times are in UTC, in 2030. 7 January is a Monday. */
const at = (time: string) => Date.parse(`2030-${time.replace(' ', 'T')}Z`);
const show = (time: number) =>
  Number.isFinite(time) ? new Date(time).toISOString().slice(5, 16).replace('T', ' ') : 'ever';

function period(uptime: string, time: string): string {
  const { isOpen, from, to } = periodAt(parseUptime(uptime).value!, at(time));
  return `${isOpen ? 'open' : 'closed'} ${show(from)} to ${show(to)}`;
}

describe.each([
  [
    'a window includes its start, and not its end',
    [
      ['Mon-Fri 08:00-20:00 Europe/Berlin', '01-07 06:59:59', 'closed 01-04 19:00 to 01-07 07:00'],
      ['Mon-Fri 08:00-20:00 Europe/Berlin', '01-07 07:00', 'open 01-07 07:00 to 01-07 19:00'],
      ['Mon-Fri 08:00-20:00 Europe/Berlin', '01-07 19:00', 'closed 01-07 19:00 to 01-08 07:00'],
    ],
  ],
  [
    "days are the zone's own",
    [
      ['Mon Pacific/Kiritimati', '01-06 10:00', 'open 01-06 10:00 to 01-07 10:00'],
      ['Mon Pacific/Pago_Pago', '01-08 10:00', 'open 01-07 11:00 to 01-08 11:00'],
      ['Mon 08:00-09:00 Asia/Kathmandu', '01-07 03:00', 'open 01-07 02:15 to 01-07 03:15'],
    ],
  ],
  [
    'across midnight',
    [
      ['Fri 22:00-06:00 UTC', '01-12 05:00', 'open 01-11 22:00 to 01-12 06:00'],
      ['Fri 22:00-06:00 UTC', '01-11 05:00', 'closed 01-05 06:00 to 01-11 22:00'],
      ['Sun 22:00-06:00 UTC', '01-07 05:00', 'open 01-06 22:00 to 01-07 06:00'],
    ],
  ],
  [
    'windows that touch or overlap are one',
    [
      ['Mon 12:00-17:00, 08:00-12:00 UTC', '01-07 12:00', 'open 01-07 08:00 to 01-07 17:00'],
      ['Mon 08:00-20:00, 10:00-11:00 UTC', '01-07 12:00', 'open 01-07 08:00 to 01-07 20:00'],
      ['Mon 08:00-12:00, 12:01-17:00 UTC', '01-07 12:00', 'closed 01-07 12:00 to 01-07 12:01'],
      ['Mon-Fri 00:00-23:59 UTC', '01-09 23:59:30', 'open 01-07 00:00 to 01-12 00:00'],
      ['Sun UTC, Mon 00:00-08:00 UTC', '01-07 01:00', 'open 01-06 00:00 to 01-07 08:00'],
      [
        'Mon 09:00-17:00 Asia/Tokyo, Mon 09:00-17:00 Europe/Berlin',
        '01-07 08:00',
        'open 01-07 00:00 to 01-07 16:00',
      ],
      ['Mon-Sun Europe/Berlin', '03-31 01:00', 'open ever to ever'],
      ['08:00-20:00, 20:00-08:00 Europe/Berlin', '10-27 01:00', 'open ever to ever'],
    ],
  ],
  [
    'when clocks skip from 02:00 to 03:00',
    [
      ['Mon-Fri 08:00-20:00 Europe/Berlin', '03-31 12:00', 'closed 03-29 19:00 to 04-01 06:00'],
      ['Sun Europe/Berlin', '03-31 12:00', 'open 03-30 23:00 to 03-31 22:00'],
      ['Sun 02:30-04:00 Europe/Berlin', '03-31 01:00', 'open 03-31 01:00 to 03-31 02:00'],
      ['Sat 22:00-02:30 Europe/Berlin', '03-31 00:59', 'open 03-30 21:00 to 03-31 01:00'],
      ['Sun 02:15-02:45 Europe/Berlin', '03-31 01:20', 'closed 03-24 01:45 to 04-07 00:15'],
      ['Sun 01:00-02:00, 03:00-04:00 Europe/Berlin', '03-31 01:00', 'open 03-31 00:00 to 03-31 02:00'],
      ['Sun 02:30-04:00 America/New_York', '03-10 07:00', 'open 03-10 07:00 to 03-10 08:00'],
    ],
  ],
  [
    'when clocks go back from 03:00 to 02:00',
    [
      ['Mon-Fri 08:00-20:00 Europe/Berlin', '10-27 12:00', 'closed 10-25 18:00 to 10-28 07:00'],
      ['Sun Europe/Berlin', '10-27 12:00', 'open 10-26 22:00 to 10-27 23:00'],
      ['Sun 02:30-04:00 Europe/Berlin', '10-27 01:15', 'open 10-27 00:30 to 10-27 03:00'],
      ['Sat 22:00-02:30 Europe/Berlin', '10-27 01:15', 'closed 10-27 00:30 to 11-02 21:00'],
      ['Sun 02:15-02:45 Europe/Berlin', '10-27 01:20', 'closed 10-27 00:45 to 11-03 01:15'],
      ['Sun 02:30-04:00 Australia/Sydney', '04-06 16:15', 'open 04-06 15:30 to 04-06 18:00'],
    ],
  ],
])('%s', (_, cases) => {
  test.each(cases)('%s at %s is %s', (uptime, time, expected) => {
    expect(period(uptime, time)).toBe(expected);
  });
});

test.each([
  ['Mon Europe/Berlin', '01-07 07:00', 'Mon 08:00 Europe/Berlin'],
  ['Mon Europe/Berlin', '07-01 22:00', 'Tue 00:00 Europe/Berlin'],
  ['Mon America/New_York, Tue UTC', '01-07 03:05', 'Sun 22:05 America/New_York'],
])('for %s, %s is told as %s', (uptime, time, expected) => {
  expect(wallTimeOf(parseUptime(uptime).value!, at(time))).toBe(expected);
});
