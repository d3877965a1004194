import fs from 'node:fs/promises';
import os from 'node:os';
import { afterEach, expect, test, vi } from 'vitest';
import { loadCommands } from '../../../src/cli/catalog.ts';
import { loadConfig } from '../../../src/cli/config.ts';
import { COMMANDS } from '../../../src/commands/index.ts';

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

test('without SHELL and HOME, oclif reads no user database and no JSON file', async () => {
  vi.stubEnv('SHELL', undefined);
  vi.stubEnv('HOME', undefined);
  const commands = await loadCommands(COMMANDS, 'version');
  const lookups = [vi.spyOn(os, 'userInfo'), vi.spyOn(os, 'homedir')];
  const readFile = vi.spyOn(fs, 'readFile');
  vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  // A command listens for signals, which belong to the test runner here.
  vi.spyOn(process, 'on').mockReturnThis();
  const before = { ...process.env };

  const config = await loadConfig(commands);
  expect(await config.runCommand('version', ['--'])).toBe(0);
  for (const lookup of lookups) expect(lookup).not.toHaveBeenCalled();
  expect(readFile.mock.calls.filter(([path]) => String(path).endsWith('.json'))).toEqual([]);
  expect({ ...process.env }).toEqual(before);
});

test('a verb loads no other command', async () => {
  const other = vi.fn<typeof COMMANDS.status>(COMMANDS.status);
  const commands = await loadCommands({ version: COMMANDS.version, status: other }, 'version');
  expect(commands.map(({ id }) => id)).toEqual(['version']);
  expect(other).not.toHaveBeenCalled();
});
