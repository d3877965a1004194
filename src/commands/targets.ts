/** The flags that choose targets. */
import { Flags } from '@oclif/core';
import { RAY_KINDS } from '../model/objects.ts';
import type { Request, TargetSpec } from '../model/request.ts';
import { DEFAULT_KIND } from '../ray/state/names.ts';
import { type Defaults, parseTargetWords } from '../ray/targets.ts';

export const targetFlags = {
  selector: Flags.string({
    char: 'l',
    helpValue: 'SELECTOR',
    summary: 'Select the objects that have these labels.',
  }),
  all: Flags.boolean({ summary: 'Select every object in the namespace.' }),
  'all-namespaces': Flags.boolean({ char: 'A', summary: 'Select in every namespace.' }),
};

export interface TargetFlags {
  readonly selector?: string;
  readonly all?: boolean;
  readonly 'all-namespaces'?: boolean;
}

type Verb = Request['verb'] | 'status' | 'top' | 'validate';

const DEFAULTS: Record<Verb, Defaults> = {
  suspend: { kinds: [DEFAULT_KIND], all: false },
  resume: { kinds: [DEFAULT_KIND], all: false },
  enforce: { kinds: [DEFAULT_KIND], all: true },
  keep: { kinds: [DEFAULT_KIND], all: false },
  status: { kinds: RAY_KINDS, all: true },
  top: { kinds: RAY_KINDS, all: true },
  cleanup: { kinds: RAY_KINDS, all: true },
  validate: { kinds: RAY_KINDS, all: false },
};

export function parseTargets(argv: readonly unknown[], flags: TargetFlags, verb: Verb): TargetSpec {
  const { selector, all, 'all-namespaces': allNamespaces } = flags;
  return parseTargetWords(argv.map(String), { selector, all, allNamespaces }, DEFAULTS[verb]);
}
