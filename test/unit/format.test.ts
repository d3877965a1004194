import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { commandLine, humanDuration } from '../../src/util/format.ts';

test('a suggested command reaches a shell word for word', () => {
  const words = ['plain', 'two words', "it's", '$(echo no)', '`x`;*', '', '~', '{"spec":{}}'];
  const output = execFileSync('sh', ['-c', commandLine(['printf', '%s\\n', ...words])], { encoding: 'utf8' });
  expect(output).toBe(`${words.join('\n')}\n`);
});

test('a span takes its largest useful unit', () => {
  const seconds = [-5, 45, 60, 90, 840, 3600, 9 * 3600, 12 * 86_400];
  expect(seconds.map((each) => humanDuration(each * 1000))).toEqual([
    '0s',
    '45s',
    '1m',
    '90s',
    '14m',
    '1h',
    '9h',
    '12d',
  ]);
});
