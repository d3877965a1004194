import { ExitCode } from '../errors.ts';
import { EXECUTABLE, PLATFORM, VERSION } from '../program.ts';
import { RayCommand } from './base.ts';

export class Version extends RayCommand {
  static override summary = 'Print the version of the plugin.';
  static override description = 'It needs no cluster.';
  static override examples = [
    { description: 'Show which version is installed', command: 'kubectl ray version' },
    { description: 'The same, for a script', command: 'kubectl ray version -o json' },
  ];

  async run(): Promise<ExitCode> {
    const { flags } = await this.parse(Version);
    const { bun, node } = process.versions;
    const about = {
      version: `v${VERSION}`,
      platform: PLATFORM,
      runtime: bun ? `bun ${bun}` : `node ${node}`,
    };

    if (flags.output === 'json') this.log(JSON.stringify(about, undefined, 2));
    else if (flags.output === 'yaml') this.log((await import('yaml')).stringify(about).trimEnd());
    else if (flags.output === 'name') this.log(about.version);
    else if (flags.output === 'wide')
      this.log(`${EXECUTABLE} ${about.version} (${about.platform}, ${about.runtime})`);
    else this.log(`${EXECUTABLE} ${about.version}`);
    return ExitCode.ok;
  }
}
