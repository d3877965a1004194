/** Candidates that come from the kubeconfig or the cluster that the unfinished command line names. */
import type { V1Namespace } from '@kubernetes/client-node';
import type { Api } from '../kube/api.ts';
import { loadKubeconfig } from '../kube/config/kubeconfig.ts';
import { connect } from '../kube/connect.ts';
import type { ConnectionFlags } from '../kube/connection-flags.ts';
import { completeNames } from '../operations/complete-names.ts';
import { parseKind } from '../ray/targets.ts';
import { baseFlags, connectionFlags } from './flags.ts';
import { parseOclifArgv, toOclifArgv } from './parse.ts';
import type { CommandLine } from './split.ts';

/** How long someone who pressed Tab will wait. */
const COMPLETION_TIMEOUT_MS = 5000;

export async function kubeconfigNames(
  line: CommandLine,
  kind: 'context' | 'cluster' | 'user',
): Promise<string[]> {
  const { kubeconfig } = await readConnectionFlags(line);
  return [...loadKubeconfig(kubeconfig, process.env)[`${kind}s`].keys()].toSorted();
}

export function liveNamespaces(line: CommandLine): Promise<string[]> {
  return withCluster(line, async (api, signal) => {
    const { items } = await api.list<V1Namespace>(
      { type: { apiVersion: 'v1', plural: 'namespaces' } },
      { signal },
    );
    return items.flatMap(({ metadata }) => metadata?.name ?? []);
  });
}

/** The line's arguments are the targets typed before `word`; the first may be a TYPE. */
export async function liveTargets(
  line: CommandLine,
  { word, suspendedOnly }: { word: string; suspendedOnly: boolean },
): Promise<string[]> {
  const kind = parseKind(line.args[0] ?? '');
  const names = await withCluster(line, (api, signal) =>
    completeNames(api, { namespace: api.namespace, word, kinds: kind && [kind], suspendedOnly, signal }),
  );
  return names.filter((name) => !line.args.includes(name));
}

async function withCluster<T>(
  line: CommandLine,
  use: (api: Api, signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.timeout(COMPLETION_TIMEOUT_MS);
  const api = await connect(await readConnectionFlags(line), { onWarning() {}, unattended: true, signal });
  try {
    return await use(api, signal);
  } finally {
    api.close();
  }
}

/** Other flags are skipped, valid or not, and so is the one whose value is being completed. */
async function readConnectionFlags(line: CommandLine): Promise<ConnectionFlags> {
  const grammar = { id: '', baseFlags, flags: {}, args: {}, strict: true };
  const flags = line.flags.filter(
    ({ name, value }) => (name === 'namespace' || name in connectionFlags) && value !== undefined,
  );
  return (await parseOclifArgv(toOclifArgv({ flags, args: [] }, grammar), grammar)).flags;
}
