/** Configures oclif for a program in one file: no package.json, command folder or user plugin is read. */
import { type Command, Config, type Interfaces, Plugin } from '@oclif/core';
import { setLogger } from '@oclif/core/logger';
import { EXECUTABLE, INVOCATION, VERSION } from '../util/program.ts';
import { flagsOf } from './catalog.ts';

const root = '/';
const pjson = { name: EXECUTABLE, version: VERSION, oclif: { bin: INVOCATION } };

/**
 * Without SHELL and HOME, oclif asks the user database, which throws in many containers, and on Windows it
 * starts PowerShell. Nothing here uses what it would find, nor the user's colour theme.
 */
const LOAD_ENV = { SHELL: 'none', HOME: root, [`${INVOCATION.toUpperCase()}_DISABLE_THEME`]: 'true' };

/** oclif's own logger prints the arguments, `--token` among them, whenever DEBUG is set. */
const silentLogger: Interfaces.Logger = {
  namespace: 'oclif',
  child: () => silentLogger,
  debug() {},
  error() {},
  info() {},
  trace() {},
  warn() {},
};

export async function loadConfig(commands: readonly Command.Class[]): Promise<Config> {
  setLogger({ root, logger: silentLogger });
  const plugin = new Plugin({ root, pjson, isRoot: true, ignoreManifest: true });
  await plugin.load();
  plugin.commands = commands.map(toLoadable);

  const { env } = process;
  process.env = LOAD_ENV;
  return Config.load({ root, plugins: new Map([[plugin.name, plugin]]) }).finally(() => (process.env = env));
}

/** What oclif would otherwise read from a manifest. `hasDynamicHelp` has its help call `defaultHelp`. */
function toLoadable(command: Command.Class): Command.Loadable {
  const { id, summary, description, usage, examples, aliases, hiddenAliases, hidden = false } = command;
  const help = { summary, description, usage, examples, hidden, hasDynamicHelp: true };
  const flags = flagsOf(command) as Command.Loadable['flags'];
  return { ...help, id, aliases, hiddenAliases, flags, args: {}, load: async () => command };
}
