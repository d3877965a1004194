import { ExitCode } from '../util/errors.ts';
import { EXECUTABLE, PLATFORM, VERSION } from '../util/program.ts';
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

    const text = {
      json: JSON.stringify(about, undefined, 2),
      yaml: Object.entries(about)
        .map(([key, value]) => `${key}: ${value}`)
        .join('\n'),
      name: about.version,
      wide: `${EXECUTABLE} ${about.version} (${about.platform}, ${about.runtime})`,
      plain: `${EXECUTABLE} ${about.version}`,
    }[flags.output ?? 'plain'];
    process.stdout.write(`${text}\n`);
    return ExitCode.ok;
  }
}
