/** Candidates that come from the kubeconfig or the cluster that the unfinished command line names. */
import type { V1Namespace } from '@kubernetes/client-node';
import type { Api } from '../kube/api.ts';
import { connect } from '../kube/connect.ts';
import type { ConnectionFlags } from '../kube/connection-flags.ts';
import { loadKubeconfig } from '../kube/kubeconfig.ts';
import { completeNames } from '../operations/complete-names.ts';
import { parseKind } from '../ray/state/target-grammar.ts';
import { connectionFlags, namespaceFlag } from './flags.ts';
import { parseCommandLine } from './parse.ts';
import type { FlagTable } from './words.ts';

/** Milliseconds that someone who pressed Tab will wait. */
const PATIENCE = 5000;

export async function kubeconfigNames(
  args: readonly string[],
  kind: 'context' | 'cluster' | 'user',
): Promise<string[]> {
  const { kubeconfig } = await readConnectionFlags(args);
  return [...loadKubeconfig(kubeconfig, process.env)[`${kind}s`].keys()].toSorted();
}

export function liveNamespaces(args: readonly string[]): Promise<string[]> {
  return withCluster(args, async (api, signal) => {
    const { items } = await api.list<V1Namespace>(
      { type: { apiVersion: 'v1', plural: 'namespaces' } },
      { signal },
    );
    return items.flatMap(({ metadata }) => metadata?.name ?? []);
  });
}

/** `named` are the targets typed before `word`; the first may be a TYPE. */
export async function liveTargets(
  args: readonly string[],
  { word, named, suspendedOnly }: { word: string; named: readonly string[]; suspendedOnly: boolean },
): Promise<string[]> {
  const kind = parseKind(named[0] ?? '');
  const names = await withCluster(args, (api, signal) =>
    completeNames(api, { namespace: api.namespace, word, kinds: kind && [kind], suspendedOnly, signal }),
  );
  return names.filter((name) => !named.includes(name));
}

async function withCluster<T>(
  args: readonly string[],
  use: (api: Api, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.timeout(PATIENCE);
  const api = await connect(await readConnectionFlags(args), { onWarning() {}, unattended: true, signal });
  try {
    return await use(api, signal);
  } finally {
    api.close();
  }
}

/** `args` are `--NAME=VALUE` each. Those of other flags are passed over, valid or not. */
async function readConnectionFlags(args: readonly string[]): Promise<ConnectionFlags> {
  const flags = { ...connectionFlags, namespace: namespaceFlag } as FlagTable;
  const ours = args.filter((arg) => Object.hasOwn(flags, arg.slice(2, arg.indexOf('='))));
  return (await parseCommandLine(ours, { verb: '', flags })).flags as ConnectionFlags;
}
