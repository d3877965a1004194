/** How a verb was called, as far as its output depends on that. */
import type { Api } from '../kube/api.ts';
import type { ConnectionFlags } from '../kube/connection-flags.ts';
import type { Ignorable } from '../model/head.ts';
import type { Request, TargetSpec } from '../model/request.ts';
import type { RayName } from '../model/snapshot.ts';
import { refOf } from '../ray/state/metadata.ts';
import { spansNamespaces } from '../ray/targets.ts';
import { type FlagValues, type Render, textRenderer } from './suggestions.ts';

export type OutputFormat = 'json' | 'yaml' | 'name' | 'wide' | undefined;

export interface View {
  readonly output: OutputFormat;
  readonly allNamespaces: boolean;
  /** Such as `in namespace ml (context gpu-eu)`. */
  readonly where: string;
  readonly render: Render;
  /** The API server's time. */
  readonly now: () => number;
}

export interface StatusView extends View {
  readonly context: string;
  /** One object was named. */
  readonly detailed: boolean;
  /** The labels to show as columns. */
  readonly labels: readonly string[];
}

export interface TopView extends Omit<View, 'output'> {
  readonly format: 'csv' | 'json' | 'yaml' | 'wide' | undefined;
  readonly spec: TargetSpec;
  readonly labels: readonly string[];
  readonly groupBy?: string;
  readonly hasPrices: boolean;
}

export interface ChangeView extends View {
  readonly verb: Request['verb'];
  readonly dryRun?: 'client' | 'server';
  readonly selection: boolean;
  /** The user is asked before anything is changed. */
  readonly confirms: boolean;
  readonly waits: boolean;
  readonly ignore: readonly Ignorable[];
  readonly logDirectory?: string;
  /** The verb's own flags that a run to finish the work would need again. */
  readonly repeatedFlags: FlagValues;
}

export function viewOf(api: Api, spec: TargetSpec, flags: ConnectionFlags & Pick<View, 'output'>): View {
  const allNamespaces = spansNamespaces(spec);
  const cluster = api.context ? `context ${api.context}` : api.server;
  const where = `in ${allNamespaces ? 'all namespaces' : `namespace ${api.namespace}`} (${cluster})`;
  return { output: flags.output, allNamespaces, where, render: textRenderer(flags), now: () => api.now() };
}

export const targetLabel = (target: RayName, view: View): string =>
  view.allNamespaces ? `${refOf(target)} in ${target.namespace}` : refOf(target);
