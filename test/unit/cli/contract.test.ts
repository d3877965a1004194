import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../../scripts/bundle.ts';
import { commandReference, COMMANDS_FILE } from '../../../scripts/reference/commands.ts';
import { brokenPromises, committedContract, currentContract } from '../../../scripts/reference/contract.ts';
import { flagsOf, loadCommands } from '../../../src/cli/catalog.ts';
import { examplesText } from '../../../src/cli/help.ts';
import { COMMANDS } from '../../../src/commands/index.ts';
import { LINKED_VERBS } from '../../../src/commands/link.ts';

const current = await currentContract();

test('no command, flag, exit code or field that scripts may rely on has changed', () => {
  expect(brokenPromises(committedContract(), current)).toEqual([]);
});

test('the generated docs are fresh; if not, run `npm run docs`', async () => {
  expect(readFileSync(join(ROOT, COMMANDS_FILE), 'utf8')).toBe(await commandReference());
  expect(committedContract()).toEqual(current);
});

test.each<[string, (contract: any) => unknown]>([
  ['version --output accepts json', ({ interface: { commands } }) => delete commands.version],
  ['link --namespace is also -n', ({ interface: { commands } }) => commands.link['--namespace'].pop()],
  ['exit code failed is 1', ({ interface: { exitCodes } }) => (exitCodes.failed = 3)],
  [
    'Report.gpus is null or number',
    ({ schema }) => (schema.definitions.Report.properties.gpus.type = 'string'),
  ],
  ['ChangeReport.name is always there', ({ schema }) => (schema.definitions.ChangeReport.required = [])],
  ['Report.phase can be "Queued"', ({ schema }) => schema.definitions.Phase.enum.shift()],
  [
    'Report.services[].state is string',
    ({ schema }) => delete schema.definitions.ServiceReport.properties.state,
  ],
])('a break is noticed: %s', (promise, damage) => {
  const damaged = structuredClone(current);
  damage(damaged);
  expect(brokenPromises(current, damaged)).toContain(promise);
});

test('an addition is no break', () => {
  const extended: any = structuredClone(current);
  extended.interface.commands.version['--short'] = ['is a switch'];
  extended.schema.definitions.Report.properties.cost = { type: 'number' };
  extended.schema.definitions.Phase.enum.push('Hibernating');
  expect(brokenPromises(current, extended)).toEqual([]);
});

test('every command has a summary and examples, and every flag a meaning', async () => {
  for (const command of await loadCommands(COMMANDS)) {
    expect(command.summary).toMatch(/\S/);
    expect(examplesText(command.examples)).toContain(`kubectl ray ${command.id}`);
    expect(Object.values(flagsOf(command)).filter(({ summary }) => !summary)).toEqual([]);
  }
});

test("`link` covers every command but the one that KubeRay's plugin has too", () => {
  expect([...LINKED_VERBS, 'version'].toSorted()).toEqual(Object.keys(COMMANDS).toSorted());
});
