import { loadCommands } from '../../src/cli/catalog.ts';
import { type FlagEntry, type ManualPage, manualPage } from '../../src/cli/manual.ts';
import { ExitCode } from '../../src/util/errors.ts';

export const COMMANDS_FILE = 'docs/commands.md';

const EXIT_MEANINGS: Record<ExitCode, string> = {
  [ExitCode.ok]: 'Done, skipped or nothing to do. `status` gives 0 whatever the phase.',
  [ExitCode.failed]: 'A target was missing, refused, failed or timed out; or `validate` found errors.',
  [ExitCode.cannotStart]: 'Could not start: usage, configuration, connection or unreadable input.',
  [ExitCode.interrupted]: 'Interrupted. Run the command again to finish.',
};

/** The command reference, from the same text as the help. */
export async function commandReference(): Promise<string> {
  const pages = await Promise.all((await loadCommands()).map(manualPage));
  const [first] = pages as [ManualPage];
  const isCommon = ({ syntax }: FlagEntry) =>
    pages.every(({ flags }) => flags.some((flag) => flag.syntax === syntax));
  const parts = [
    '<!-- Generated from src/commands by `npm run docs`. -->',
    '# Commands',
    table(
      ['Command', 'What it does'],
      pages.map(({ verb, summary }) => [`[\`${verb}\`](#${verb})`, summary]),
    ),
    ...pages.flatMap(({ verb, summary, description, usage, examples, flags }) => [
      `## ${verb}`,
      `${summary} ${description}`.trim(),
      block('', usage.join('\n')),
      flagTable(flags.filter((flag) => !isCommon(flag))),
      block('sh', examples.join('\n\n')),
    ]),
    '## Flags of every command',
    'Flags go before or after the command. [Connecting](connecting.md) explains how they combine with a kubeconfig.',
    flagTable([...first.flags.filter(isCommon), ...first.connectionFlags]),
    '## Exit codes',
    table(['Code', 'Meaning'], Object.entries(EXIT_MEANINGS)),
    '## What stays stable',
    'Commands, flags and exit codes ([interface.json](interface.json)) and the fields of `-o json` ' +
      '([output.schema.json](output.schema.json)) are added to, never changed; a field may gain new values. ' +
      'Text for people may change in any release.',
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

function block(language: string, text: string): string {
  return text && `\`\`\`${language}\n${text}\n\`\`\``;
}

function flagTable(flags: readonly FlagEntry[]): string {
  return table(
    ['Flag', 'Meaning'],
    flags.map(({ syntax, summary }) => [`\`${syntax}\``, summary]),
  );
}

function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]) =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return rows.length > 0 ? [header, header.map(() => '---'), ...rows].map(line).join('\n') : '';
}
