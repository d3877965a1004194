import { Command, type Interfaces } from '@oclif/core';
import { connectionFlags, namespaceFlag, outputFlag } from '../cli/flags.ts';
import { Interruption } from '../cli/interruption.ts';
import { parseCommandLine } from '../cli/parse.ts';
import type { FlagTable } from '../cli/words.ts';
import type { Api } from '../kube/api.ts';
import type { ConnectionFlags } from '../kube/connection-flags.ts';
import { reportWarning } from '../ui/errors.ts';
import type { ExitCode } from '../util/errors.ts';

export { durationFlag } from '../cli/flags.ts';

// oxlint-disable-next-line typescript/no-explicit-any -- the constraint of oclif's own `parse`
type Values = Record<string, any>;

/** A verb. It parses its flags, calls one function, prints the result and returns its exit code. */
export abstract class RayCommand extends Command {
  static override baseFlags = { namespace: namespaceFlag, output: outputFlag, ...connectionFlags };

  private readonly interruption = new Interruption();
  private readonly connections: Api[] = [];

  abstract override run(): Promise<ExitCode>;

  /** Aborted at the first SIGINT or SIGTERM. A second one, or two seconds, ends the process. */
  protected get interrupt(): AbortSignal {
    return this.interruption.signal;
  }

  /** Call it before starting a spinner, for a login may need the terminal. Closed when the command ends. */
  protected async connect(flags: ConnectionFlags): Promise<Api> {
    const { connect } = await import('../kube/connect.ts');
    const api = await connect(flags, {
      onWarning: (text) => this.onServerWarning(text),
      signal: this.interrupt,
    });
    this.connections.push(api);
    return api;
  }

  protected onServerWarning(text: string): void {
    reportWarning(text);
  }

  protected override async parse<F extends Values, B extends Values, A extends Values>(
    command: Interfaces.Input<F, B, A>,
  ): Promise<Interfaces.ParserOutput<F, B, A>> {
    this.parsed = true;
    const parsed = await parseCommandLine(this.argv, {
      verb: this.id ?? '',
      flags: { ...command.baseFlags, ...command.flags } as FlagTable,
      args: command.args,
      strict: command.strict,
      context: this,
    });
    return parsed as Interfaces.ParserOutput<F, B, A>;
  }

  /** oclif's own would log the arguments, `--token` among them, whenever DEBUG is set. */
  protected override async init(): Promise<void> {}

  /** Whatever fails after an interruption fails because of it. */
  protected override async catch(error: Error): Promise<never> {
    throw this.interruption.happened ? this.interrupt.reason : error;
  }

  protected override async finally(): Promise<void> {
    for (const api of this.connections) api.close();
  }
}
