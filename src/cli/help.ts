/** oclif's help, with headings, usage lines and examples written as kubectl writes them. */
import { type Command, CommandHelp, type Config, Help, type Interfaces } from '@oclif/core';
import { INVOCATION, SUMMARY } from '../util/program.ts';
import { IMPLIED_VALUES } from './split.ts';

/** Such as `-o, --output json|yaml`. */
export function flagSyntax(flag: Command.Flag.Any): string {
  const spellings = `${flag.char ? `-${flag.char}, ` : ''}--${flag.name}`;
  if (flag.type === 'boolean') return spellings;
  const { helpValue, options } = flag as Interfaces.OptionFlag<unknown>;
  const value = [helpValue ?? options ?? 'VALUE'].flat().join('|');
  return IMPLIED_VALUES.has(flag.name) ? `${spellings}[=${value}]` : `${spellings} ${value}`;
}

export function usageText({ id, usage }: Pick<Command.Cached, 'id' | 'usage'>): string {
  return [usage ?? `${id} [flags]`]
    .flat()
    .map((line) => `${INVOCATION} ${line}`)
    .join('\n');
}

/** Shell text that can be pasted: each command on one line, under its comment. */
export function examplesText(examples: readonly Command.Example[] = []): string {
  return examples
    .map((example) =>
      typeof example === 'string' ? example : `# ${example.description}\n${example.command}`,
    )
    .join('\n\n');
}

class RayCommandHelp extends CommandHelp {
  /** No text of ours is a template, and compiling each as one is slow. */
  override render = (text: string) => text;
  protected override usage = () => usageText(this.command);
  protected override examples = () => examplesText(this.command.examples);
  protected override flagHelpLabel = (flag: Command.Flag.Any) => (flag.char ? '' : '    ') + flagSyntax(flag);

  /** As in kubectl, the long lists of flags come after the description and the examples. */
  protected override sections() {
    const isFlags = ({ header }: { header: string }) => Number(header.includes('FLAG'));
    return super.sections().toSorted((a, b) => isFlags(a) - isFlags(b));
  }

  override section(header: string, body: Parameters<CommandHelp['section']>[1]): string {
    return super.section(`${header[0]}${header.slice(1).toLowerCase()}:`, body);
  }
}

export class RayHelp extends Help {
  override render = (text: string) => text;
  protected override CommandHelpClass = RayCommandHelp;
  protected override log = (text: string) => void process.stdout.write(`${text}\n`);

  constructor(config: Config) {
    const maxWidth = Math.min(process.stdout.columns || 100, 120);
    super(config, {
      maxWidth,
      stripAnsi: true,
      hideCommandSummaryInDescription: true,
      showFlagOptionsInTitle: true,
    });
  }

  protected override async showRootHelp(): Promise<void> {
    const { commands } = this.config;
    const summaries = commands.map(({ id, summary }): [string, string | undefined] => [id, summary]);
    const parts = [
      `${SUMMARY}.`,
      this.section('Usage:', usageText({ id: 'COMMAND' })),
      this.section('Commands:', summaries),
      this.section('Examples:', examplesText(commands.flatMap(({ examples = [] }) => examples.slice(0, 1)))),
      this.wrap(
        `Use "${INVOCATION} COMMAND --help" for more. Any other command is handed to KubeRay's own plugin, if it is installed.`,
      ),
    ];
    this.log(parts.join('\n\n'));
  }
}
