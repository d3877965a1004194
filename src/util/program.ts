import manifest from '../../package.json' with { type: 'json' };

/** The executable's name, by which kubectl finds the plugin. */
export const EXECUTABLE = 'kubectl-ray';

/** What a user types. */
export const INVOCATION = 'kubectl ray';

export const VERSION: string = manifest.version;
export const SUMMARY: string = manifest.description;

/** In Go's spelling, as kubectl and Krew print it. */
export const PLATFORM = [
  process.platform === 'win32' ? 'windows' : process.platform,
  process.arch === 'x64' ? 'amd64' : process.arch,
].join('/');

/** The field manager of every write. Flux strips what a manager whose name begins with `kubectl` wrote. */
export const FIELD_MANAGER = 'ray-kubectl-plugin';
