import type { Request } from '../model/request.ts';
import type { RayName } from '../model/snapshot.ts';
import { refOf } from '../ray/meta.ts';
import type { OutputFormat } from './lines.ts';

/** How a changing verb was called, as far as its output depends on that. */
export interface ChangeView {
  readonly verb: Request['verb'];
  readonly output: OutputFormat;
  readonly dryRun?: 'client' | 'server';
  readonly selection: boolean;
  /** The user is asked before anything is changed. */
  readonly confirms: boolean;
  readonly allNamespaces: boolean;
  /** Such as `in namespace ml (context gpu-eu)`. */
  readonly where: string;
  /** The command that takes up the work on one target. */
  again(target: RayName): string;
  /** The command that says why it is stuck. */
  status(target: RayName): string;
}

export const labelOf = (target: RayName, view: ChangeView): string =>
  view.allNamespaces ? `${refOf(target)} in ${target.namespace}` : refOf(target);
