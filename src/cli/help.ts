import type { Command } from '@oclif/core';
import { HelpFormatter } from '@oclif/core/help';
import { INVOCATION, SUMMARY } from '../util/program.ts';
import { oclifConfig } from './catalog.ts';
import { type FlagEntry, manualPage } from './manual.ts';

/** Help laid out as kubectl's is: what it does, then usage, examples and flags. */
export class Help extends HelpFormatter {
  constructor() {
    super(oclifConfig(), { maxWidth: Math.min(process.stdout.columns || 100, 120) });
    // Text arrives expanded, and an example may hold anything.
    this.render = (text) => text;
  }

  async overview(commands: readonly Command.Class[]): Promise<string> {
    const pages = await Promise.all(commands.map(manualPage));
    return this.page([
      `${SUMMARY}.`,
      this.part('Usage', `${INVOCATION} COMMAND [flags]`),
      this.part('Commands', this.columns(pages.map(({ verb, summary }) => [verb, summary]))),
      this.part('Examples', pages.flatMap(({ examples }) => examples.slice(0, 1)).join('\n\n')),
      this.wrap(
        `Use "${INVOCATION} COMMAND --help" for more. Any other command is handed to KubeRay's own plugin, if it is installed.`,
      ),
    ]);
  }

  async command(command: Command.Class): Promise<string> {
    const { summary, description, usage, examples, flags, connectionFlags } = await manualPage(command);
    return this.page([
      this.wrap(summary),
      this.wrap(description),
      this.part('Usage', usage.join('\n')),
      this.part('Examples', examples.join('\n\n')),
      this.part('Flags', this.flags(flags)),
      this.part('Connection flags, as in kubectl', this.flags(connectionFlags)),
    ]);
  }

  private flags(entries: readonly FlagEntry[]): string {
    // Long names line up. The list is trimmed, so dots hold the place of a missing letter.
    const rows = entries.map(({ syntax, summary }) => [syntax.replace(/^--/, '....--'), summary]);
    return this.columns(rows).replace(/^\.{4}--/gm, '    --');
  }

  private columns(rows: string[][]): string {
    return this.renderList(rows, { indentation: this.indentSpacing });
  }

  private part(title: string, body: string): string {
    return body && `${title}:\n${this.indent(body)}`;
  }

  private page(parts: readonly string[]): string {
    return `${parts.filter(Boolean).join('\n\n')}\n`;
  }
}
