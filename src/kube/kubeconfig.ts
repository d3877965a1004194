/** Finds and merges kubeconfig files by client-go's rules. client-node's loader lets the last file win. */
import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { UserError } from '../util/errors.ts';
import { isMapping, type Mapping } from '../util/values.ts';
import { readYamlFile } from './files.ts';
import {
  CLUSTER,
  type ClusterEntry,
  CONTEXT,
  type ContextEntry,
  FILE,
  readFields,
  USER,
  type UserEntry,
} from './kubeconfig-schema.ts';

export interface Kubeconfig {
  /** Where it was looked for, whether or not the files exist. */
  readonly paths: readonly string[];
  readonly currentContext: string;
  readonly clusters: ReadonlyMap<string, ClusterEntry>;
  readonly users: ReadonlyMap<string, UserEntry>;
  readonly contexts: ReadonlyMap<string, ContextEntry>;
}

/** `explicit` is `--kubeconfig`, which must exist and is merged with nothing. */
export function loadKubeconfig(explicit: string | undefined, env: NodeJS.ProcessEnv): Kubeconfig {
  const paths = explicit ? [explicit] : searchPaths(env);
  const files = paths.filter((path) => explicit || existsSync(path)).map(readFile);
  // The first file to define a name wins, whole; a Map keeps the last.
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
  const fail = (fault: string): never => {
    throw new UserError(`the kubeconfig ${path} ${fault}; mend that file`);
  };
  const document = readYamlFile('kubeconfig', path)[0] ?? {};
  if (!isMapping(document)) return fail('is not a mapping of clusters, users and contexts');
  const file = readFields(FILE, document, (key) => fail(`has a value of the wrong type in ${key}`));
  if (file.kind && file.kind !== 'Config') fail('holds another kind of object than Config');

  function byName<K extends string, T>(
    key: K,
    entries: readonly ({ readonly name?: string } & { readonly [_ in K]?: Mapping })[] = [],
    read: (fields: Mapping, reject: (field: string) => never) => T,
  ): Map<string, T> {
    const named = new Map<string, T>();
    for (const entry of entries) {
      const name = entry.name ?? '';
      if (named.has(name)) fail(`defines ${key} "${name}" twice`);
      const reject = (field: string) => fail(`has a value of the wrong type in ${field} of ${key} "${name}"`);
      named.set(name, read(entry[key] ?? {}, reject));
    }
    return named;
  }

  const directory = dirname(resolve(path));
  return {
    currentContext: file['current-context'] ?? '',
    clusters: byName('cluster', file.clusters, (...entry) =>
      anchorCluster(readFields(CLUSTER, ...entry), directory),
    ),
    users: byName('user', file.users, (...entry) => anchorUser(readFields(USER, ...entry), directory)),
    contexts: byName('context', file.contexts, (...entry) => readFields(CONTEXT, ...entry)),
  };
}

/** Relative paths start from the file that holds them, not from the working directory. */
function anchorCluster(cluster: ClusterEntry, directory: string): ClusterEntry {
  const file = cluster['certificate-authority'];
  return { ...cluster, 'certificate-authority': file && resolve(directory, file) };
}

function anchorUser(user: UserEntry, directory: string): UserEntry {
  const anchor = (file: string | undefined) => file && resolve(directory, file);
  const command = user.exec?.command ?? '';
  return {
    ...user,
    'client-certificate': anchor(user['client-certificate']),
    'client-key': anchor(user['client-key']),
    tokenFile: anchor(user.tokenFile),
    // A bare command is looked up on PATH.
    exec: user.exec && { ...user.exec, command: basename(command) === command ? command : anchor(command) },
  };
}
