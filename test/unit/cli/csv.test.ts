import { expect, test } from 'vitest';
import { csv } from '../../../src/ui/csv.ts';

const cell = (value: string | number | Date | null) => csv([[value]]).slice(0, -1);

test.for([
  '=1+1',
  '+1',
  '-1',
  '@SUM(1)',
  ' =1+1',
  '007',
  '1e5',
  '.5',
  '50%',
  '$5',
  '(1)',
  '12:30',
  "'quoted",
  '2026-01-05',
  'TRUE',
  'false',
  'MAR1',
  'sept-2',
  'jan 5, 2026',
])('%s is marked as text', (text) => {
  expect(cell(text)).toBe(`"'${text}"`);
});

test.for(['train', 'nvidia.com/gpu', 'H100', 'a,b', 'a;b', 'a=1', 'marketing', 'true-north', ''])(
  '"%s" is only quoted',
  (text) => {
    expect(cell(text)).toBe(`"${text}"`);
  },
);

test.for([
  ['say "hi"', '"say ""hi"""'],
  ['a\r\n=1+1', '"a =1+1"'],
  ['\t=1+1', `"' =1+1"`],
  ['a\u001b[2J', '\ufeff"a\ufffd[2J"'],
  ['a;=1+1', `"a;'=1+1"`],
  ['a; "@b', `"a;' ""@b"`],
  [0, '0'],
  [65.6, '65.6'],
  [null, ''],
  [new Date('2026-01-05T09:00:00Z'), '2026-01-05T09:00:00Z'],
] as const)('%j is written as %j', ([value, written]) => {
  expect(cell(value)).toBe(written);
});

test('only a file with more than ASCII starts with a byte order mark', () => {
  expect(csv([['a', 1, null], ['b']])).toBe('"a",1,\n"b"\n');
  expect(csv([['a'], ['訓練']])).toBe('\ufeff"a"\n"訓練"\n');
});
