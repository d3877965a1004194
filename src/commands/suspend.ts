import { Flags } from '@oclif/core';
import { durationFlag } from '../cli/flags.ts';
import type { ExitCode } from '../util/errors.ts';
import { changeFlags, ChangingCommand, servicesFlag } from './changing.ts';

/** The reason shares the record's 32 KiB with the Services. */
const MAX_REASON_LENGTH = 1000;

export class Suspend extends ChangingCommand {
  static override summary = 'Stop Ray objects: Pods first, then Services. Says which Services remain.';
  static override description =
    'It works with the operator up, down or slow, goes through the Workload where Kueue is in charge, and ' +
    'refuses what would lose work. A run that was cut short is finished by running it again. A selection ' +
    'without a TYPE holds RayClusters.';
  static override usage = 'suspend (NAME... | TYPE/NAME... | [TYPE] -l SELECTOR | [TYPE] --all) [flags]';
  static override examples = [
    {
      description: 'Suspend a RayCluster, and say why',
      command: 'kubectl ray suspend train --reason weekend',
    },
    { description: 'See every step first', command: 'kubectl ray suspend rayjob/tune --dry-run' },
    {
      description: 'Suspend the development clusters that have been idle for an hour',
      command: 'kubectl ray suspend -A -l env=dev --idle-for 1h --reason nightly --yes',
    },
  ];
  static override flags = {
    reason: Flags.string({
      helpValue: 'TEXT',
      summary: 'Why, for status to show and resume --only-reason to match.',
      async parse(text) {
        if (text.length > MAX_REASON_LENGTH)
          throw new Error(`it is longer than ${MAX_REASON_LENGTH} characters`);
        return text;
      },
    }),
    services: servicesFlag(),
    'if-idle': Flags.boolean({ summary: 'Skip what is busy, and what does not say whether it is.' }),
    'idle-for': durationFlag({
      summary: 'As --if-idle, and skip a cluster whose last job ended, or whose head started, more recently.',
    }),
    'allow-shutdown': Flags.boolean({
      summary: 'Set shutdownAfterJobFinishes on a RayJob that lacks it, until it is resumed.',
    }),
    force: Flags.boolean({
      summary:
        'Go ahead despite running Ray jobs, a GitOps tool that would revert it, or an unreadable record.',
    }),
    ...changeFlags,
  };

  async run(): Promise<ExitCode> {
    const { argv, flags } = await this.parse(Suspend);
    const { reason, services, force } = flags;
    const { 'if-idle': ifIdle, 'idle-for': idleForMs, 'allow-shutdown': allowShutdown } = flags;
    return this.change(
      argv,
      flags,
      {
        verb: 'suspend',
        reason,
        services,
        force,
        ifIdle: ifIdle || idleForMs !== undefined,
        idleForMs,
        allowShutdown,
      },
      { reason, services, 'if-idle': ifIdle, 'idle-for': idleForMs, 'allow-shutdown': allowShutdown, force },
    );
  }
}
