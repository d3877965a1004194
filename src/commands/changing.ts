/** What `suspend`, `resume` and `cleanup` share. */
import { Flags } from '@oclif/core';
import { spansNamespaces } from '../cache/select.ts';
import { durationFlag } from '../cli/flags.ts';
import type { ConnectionFlags } from '../kube/connection-flags.ts';
import type { Request } from '../model/request.ts';
import { change } from '../operations/change.ts';
import { kubectlRay } from '../ray/meta.ts';
import { SERVICE_POLICIES } from '../ray/stored.ts';
import type { ChangeView } from '../ui/change-view.ts';
import { printChange, wentWrong } from '../ui/change.ts';
import type { OutputFormat } from '../ui/lines.ts';
import { ProgressLine } from '../ui/progress.ts';
import { confirm } from '../ui/steps.ts';
import { formatDuration } from '../util/duration.ts';
import { ExitCode, UserError } from '../util/errors.ts';
import { RayCommand } from './base.ts';
import { connectionArgs, parseTargets, targetFlags, type TargetFlags, whereabouts } from './targets.ts';

export const changeFlags = {
  ...targetFlags,
  'dry-run': Flags.option({
    options: ['client', 'server', 'none'] as const,
    summary: 'List every remaining step and change nothing. With =server, the API server checks each.',
  })(),
  timeout: durationFlag({
    default: 300_000,
    defaultHelp: async () => '5m',
    summary: 'How long to wait in all.',
  }),
  'no-wait': Flags.boolean({
    summary: 'Make the changes that can be made now, and do not wait for the rest.',
  }),
  yes: Flags.boolean({ char: 'y', summary: 'Do not ask before changing a selection.' }),
};

export const servicesFlag = Flags.option({
  options: SERVICE_POLICIES,
  summary: 'What to do with Services once the Pods are gone. By default what was chosen before, or auto.',
  description:
    'auto releases LoadBalancer and NodePort Services, making them ClusterIP until the resume, and deletes ' +
    'the others. release keeps the others. delete deletes all, once. keep touches none.',
});

interface ChangeFlags extends TargetFlags, ConnectionFlags {
  readonly output: OutputFormat;
  readonly 'dry-run'?: 'client' | 'server' | 'none';
  readonly timeout: number;
  readonly 'no-wait'?: boolean;
  readonly yes?: boolean;
}

type Wish = Request extends infer Each
  ? Each extends Request
    ? Omit<Each, 'named' | 'connectionArgs'>
    : never
  : never;

export abstract class ChangingCommand extends RayCommand {
  static override strict = false;

  private progress?: ProgressLine;

  /** `repeated` are the verb's own flags that a run to finish the work would need again. */
  protected async change(
    argv: readonly unknown[],
    flags: ChangeFlags,
    wish: Wish,
    repeated: readonly string[],
  ): Promise<ExitCode> {
    const { verb } = wish;
    const targets = parseTargets(argv, flags, { verb });
    if (flags.timeout <= 0)
      throw new UserError('--timeout must be more than 0; to return at once, use --no-wait');
    const request: Request = {
      ...wish,
      named: targets.names !== undefined,
      connectionArgs: connectionArgs(flags),
    };
    const api = await this.connect(flags);

    const allNamespaces = spansNamespaces(targets);
    const view: ChangeView = {
      verb,
      output: flags.output,
      dryRun: flags['dry-run'] === 'none' ? undefined : flags['dry-run'],
      selection: !request.named,
      confirms: !request.named && !flags.yes,
      allNamespaces,
      where: whereabouts(api, allNamespaces),
      again: (target) => kubectlRay(request, verb, target, ...repeated),
      status: (target) => kubectlRay(request, 'status', target),
    };
    const progress = new ProgressLine(view);
    const { interrupt } = this;
    this.progress = progress;
    progress.start();
    const reports = await change(api, targets, request, {
      dryRun: view.dryRun,
      timeout: flags.timeout,
      wait: !flags['no-wait'],
      interrupt,
      progress,
      confirm:
        view.confirms || verb === 'cleanup'
          ? (previews) => {
              progress.stop();
              return confirm(previews, view, interrupt);
            }
          : undefined,
    }).finally(() => progress.stop());

    await printChange(reports, view);
    if (interrupt.aborted) return ExitCode.interrupted;
    return reports.some(wentWrong) ? ExitCode.failed : ExitCode.ok;
  }

  protected override onServerWarning(text: string): void {
    this.progress?.onNote({ level: 'warning', text });
  }
}

/** Spells flags out again: a switch that is on, an option that has a value, and a duration. */
export function spelled(flags: Readonly<Record<string, string | boolean | number | undefined>>): string[] {
  return Object.entries(flags).flatMap(([name, value]) => {
    if (typeof value === 'number') return `--${name}=${formatDuration(value)}`;
    return value === true ? `--${name}` : value ? `--${name}=${value}` : [];
  });
}
