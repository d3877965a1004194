import { Flags } from '@oclif/core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { flagsOf } from '../../../src/cli/catalog.ts';
import { baseFlags, durationFlag } from '../../../src/cli/flags.ts';
import { parseOclifArgv, toOclifArgv } from '../../../src/cli/parse.ts';
import { splitCommandLine } from '../../../src/cli/split.ts';

const flags = {
  'all-namespaces': Flags.boolean({ char: 'A' }),
  watch: Flags.boolean({ char: 'w' }),
  'no-wait': Flags.boolean(),
  reason: Flags.string(),
  timeout: durationFlag(),
  'dry-run': Flags.string({ options: ['client', 'server', 'none'] }),
};

async function parse(argv: string[], strict = false) {
  const command = { id: 'try', baseFlags, flags, args: {}, strict };
  const line = splitCommandLine(['try', ...argv], flagsOf(command));
  const parsed = await parseOclifArgv(toOclifArgv(line, command), command);
  return { ...parsed.flags, ...(parsed.argv.length > 0 && { argv: parsed.argv }) };
}

test.each<[string[], object]>([
  [['-n', 'ml'], { namespace: 'ml' }],
  [['-nml'], { namespace: 'ml' }],
  [['-n=ml'], { namespace: 'ml' }],
  [['--namespace=ml', '-n', 'nlp'], { namespace: 'nlp' }],
  [['-Awojson'], { 'all-namespaces': true, watch: true, output: 'json' }],
  [['-wn', 'ml', 'a'], { watch: true, namespace: 'ml', argv: ['a'] }],
  [['--watch', '--watch=false'], {}],
  [['-A=True', '--no-wait=1'], { 'all-namespaces': true, 'no-wait': true }],
  [['--watch', 'false'], { watch: true, argv: ['false'] }],
  [['--dry-run', 'server'], { 'dry-run': 'client', argv: ['server'] }],
  [['--dry-run=server'], { 'dry-run': 'server' }],
  [['--reason', '-nightly'], { reason: '-nightly' }],
  [['--reason', '--help'], { reason: '--help' }],
  [['--reason=--watch', '--watch'], { reason: '--watch', watch: true }],
  [['--reason=a=b'], { reason: 'a=b' }],
  [['--reason='], { reason: '' }],
  [['--as-group', 'a,b', 'x', '--as-group=c'], { 'as-group': ['a,b', 'c'], argv: ['x'] }],
  [['a', 'b', 'a', '-', '--', '-n', '--'], { argv: ['a', 'b', 'a', '-', '-n', '--'] }],
  [['--timeout=1m', '--request-timeout=5'], { timeout: 60_000, 'request-timeout': 5000 }],
  [['--timeout=0'], { timeout: 0 }],
])('%j', async (argv, expected) => {
  expect(await parse(argv)).toEqual(expected);
});

test('any text can be a value', async () => {
  const argument = fc.string({ unit: fc.constantFrom(...'-=n wA,"\né') });
  await fc.assert(
    fc.asyncProperty(argument, async (reason) => {
      expect(await parse(['--reason', reason])).toEqual({ reason });
      expect(await parse([`--reason=${reason}`])).toEqual({ reason });
    }),
  );
});

test.each([
  [['--tokn=secret'], 'unknown flag --tokn (did you mean --token?)'],
  [['-wx'], 'unknown flag -x'],
  [['-w-watch'], 'unknown flag -- (did you mean --as?)'],
  [['-n'], '--namespace needs a value'],
  [['-o', 'xml'], '--output takes one of json, yaml, name, wide, not "xml"'],
  [['--dry-run='], '--dry-run takes one of client, server, none, not ""'],
  [['--watch=yes'], '--watch takes true or false, not "yes"'],
  [['--timeout', '5'], 'invalid --timeout: "5" is not a duration such as 90s, 5m, 1h30m or 2d'],
  [['stray'], 'unexpected argument "stray"'],
])('%j is a usage error', async (argv, fault) => {
  await expect(parse(argv, true)).rejects.toMatchObject({
    message: `${fault}; see: kubectl ray try --help`,
    exitCode: 2,
  });
});
