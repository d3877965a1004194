/** The flags that choose targets, and the cluster that they are in. */
import { Flags } from '@oclif/core';
import type { Api } from '../kube/api.ts';
import type { ConnectionFlags } from '../kube/connection-flags.ts';
import { RAY_KINDS } from '../model/objects.ts';
import type { Request, Targets } from '../model/request.ts';
import { type Defaults, parseTargetWords } from '../ray/target-grammar.ts';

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

type Verb = Request['verb'] | 'status' | 'validate';

const DEFAULTS: Record<Verb, Defaults> = {
  suspend: { kinds: ['RayCluster'], all: false },
  resume: { kinds: ['RayCluster'], all: false },
  status: { kinds: RAY_KINDS, all: true },
  cleanup: { kinds: RAY_KINDS, all: true },
  validate: { kinds: RAY_KINDS, all: false },
};

export function parseTargets(
  argv: readonly unknown[],
  flags: TargetFlags,
  { verb }: { readonly verb: Verb },
): Targets {
  const { selector, all, 'all-namespaces': allNamespaces } = flags;
  return parseTargetWords(argv.map(String), { selector, all, allNamespaces }, DEFAULTS[verb]);
}

const REPEATED_CONNECTION_FLAGS = [
  'kubeconfig',
  'context',
  'cluster',
  'user',
  'server',
  'as',
  'as-group',
  'as-uid',
  'as-user-extra',
  'certificate-authority',
  'client-certificate',
  'client-key',
  'tls-server-name',
] as const;

/** The flags that say which cluster, and as whom. Those that can hold a secret are never repeated. */
export function connectionArgs(flags: ConnectionFlags): string[] {
  const server = flags.server?.includes('@') ? undefined : flags.server;
  const { 'insecure-skip-tls-verify': insecure } = flags;
  const args = REPEATED_CONNECTION_FLAGS.flatMap((name) =>
    [(name === 'server' ? server : flags[name]) || []].flat().map((value) => `--${name}=${value}`),
  );
  return insecure ? [...args, '--insecure-skip-tls-verify'] : args;
}

export function whereabouts(api: Api, allNamespaces: boolean): string {
  const cluster = api.context ? `context ${api.context}` : api.server;
  return `in ${allNamespaces ? 'all namespaces' : `namespace ${api.namespace}`} (${cluster})`;
}
