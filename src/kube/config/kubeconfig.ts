/**
 * Finds and merges kubeconfig files by client-go's rules. client-node's loader takes `current-context` from
 * the last file, which may select another cluster, and throws on a missing file or a repeated name.
 */
import { existsSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import * as v from 'valibot';
import { UserError } from '../../util/errors.ts';
import { readYamlFile } from './files.ts';
import { type ClusterEntry, type ContextEntry, kubeconfigSchema, type UserEntry } from './schema.ts';

export interface Kubeconfig {
  /** The files that were looked for, whether or not they exist. */
  readonly paths: readonly string[];
  readonly currentContext: string;
  readonly clusters: ReadonlyMap<string, ClusterEntry>;
  readonly users: ReadonlyMap<string, UserEntry>;
  readonly contexts: ReadonlyMap<string, ContextEntry>;
}

/** `explicitPath` is `--kubeconfig`: that file must exist, and no other is read. */
export function loadKubeconfig(explicitPath: string | undefined, env: NodeJS.ProcessEnv): Kubeconfig {
  const paths = explicitPath ? [explicitPath] : searchPaths(env);
  const files = paths.filter((path) => explicitPath || existsSync(path)).map(readFile);
  // The first file to define a name supplies the whole entry, whereas a Map keeps the last one given.
  const lastFirst = files.toReversed();
  return {
    paths,
    currentContext: files.find((file) => file.currentContext)?.currentContext ?? '',
    clusters: new Map(lastFirst.flatMap((file) => [...file.clusters])),
    users: new Map(lastFirst.flatMap((file) => [...file.users])),
    contexts: new Map(lastFirst.flatMap((file) => [...file.contexts])),
  };
}

/** `~/.kube`. Like kubectl, this trusts the environment and never asks the user database. */
export function kubeDirectory(env: NodeJS.ProcessEnv): string {
  if (process.platform !== 'win32') return join(env.HOME ?? '', '.kube');
  const drivePath = env.HOMEDRIVE && env.HOMEPATH ? env.HOMEDRIVE + env.HOMEPATH : undefined;
  const withConfig = [env.HOME, drivePath, env.USERPROFILE].find(
    (home) => home && existsSync(join(home, '.kube', 'config')),
  );
  return join(withConfig ?? env.HOME ?? env.USERPROFILE ?? '', '.kube');
}

function searchPaths(env: NodeJS.ProcessEnv): string[] {
  if (!env.KUBECONFIG) return [join(kubeDirectory(env), 'config')];
  return [...new Set(env.KUBECONFIG.split(delimiter).filter(Boolean))];
}

function readFile(path: string): Omit<Kubeconfig, 'paths'> {
  const invalid = (problem: string) => new UserError(`the kubeconfig ${path} ${problem}; mend that file`);
  const document = readYamlFile('kubeconfig', path)[0] ?? {};
  const result = v.safeParse(kubeconfigSchema(dirname(resolve(path))), document, { abortEarly: true });
  if (!result.success) throw invalid(describeIssue(result.issues[0]));
  const file = result.output;
  if (file.kind && file.kind !== 'Config') throw invalid('holds another kind of object than Config');

  function byName<K extends string, T>(kind: K, list: ({ name?: string } & { [_ in K]?: T })[] = []) {
    const entries = new Map<string, Partial<T>>();
    for (const item of list) {
      const name = item.name ?? '';
      if (entries.has(name)) throw invalid(`defines ${kind} "${name}" twice`);
      entries.set(name, item[kind] ?? {});
    }
    return entries;
  }
  return {
    currentContext: file['current-context'] ?? '',
    clusters: byName<'cluster', ClusterEntry>('cluster', file.clusters),
    users: byName<'user', UserEntry>('user', file.users),
    contexts: byName<'context', ContextEntry>('context', file.contexts),
  };
}

/** Names only the field. valibot's own message quotes the value, which may be a secret. */
function describeIssue({ path }: v.BaseIssue<unknown>): string {
  if (!path) return 'is not a mapping of clusters, users and contexts';
  const [section, item, kind, field] = path;
  const name = (item?.value as { name?: string } | null)?.name ?? '';
  return `has a value of the wrong type in ${field ? `${field.key} of ${kind?.key} "${name}"` : section.key}`;
}
