/** Applies kubectl's flags to a kubeconfig, as client-go does. client-node has no such overrides. */
import { UserError } from '../../util/errors.ts';
import type { ConnectionFlags } from '../connection-flags.ts';
import type { ServiceAccount } from './in-cluster.ts';
import type { Kubeconfig } from './kubeconfig.ts';
import type { ClusterEntry, UserEntry } from './schema.ts';

export interface Destination {
  readonly context: string;
  readonly namespace: string;
  readonly server: URL;
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

/** Where to connect when the kubeconfig names no server. */
export interface Fallbacks {
  readonly serviceAccount?: ServiceAccount;
  /** `$KUBERNETES_MASTER`. */
  readonly master?: string;
}

export function chooseDestination(
  config: Kubeconfig,
  flags: ConnectionFlags,
  { serviceAccount, master }: Fallbacks,
): Destination {
  const contextName = flags.context || config.currentContext;
  const context = contextName ? mustFind(config.contexts, 'context', contextName) : {};
  // An entry that a flag names must exist. One that the context names may be missing: flags can replace it.
  let cluster = flags.cluster
    ? mustFind(config.clusters, 'cluster', flags.cluster)
    : config.clusters.get(context.cluster ?? '');
  let user = flags.user ? mustFind(config.users, 'user', flags.user) : config.users.get(context.user ?? '');

  if (!flags.server && !cluster?.server) {
    if (serviceAccount) {
      cluster = { server: serviceAccount.server, 'certificate-authority': serviceAccount.caFile };
      user = { tokenFile: flags.token ? undefined : serviceAccount.tokenFile };
    } else if (master) {
      cluster = { ...cluster, server: master };
    } else {
      throw noServerError(config, contextName);
    }
  }
  cluster = overrideCluster(cluster ?? {}, flags);
  user = overrideUser(user ?? {}, flags);
  const server = parseServer(cluster.server ?? '');
  checkConflicts(cluster, user, server);
  const namespace = flags.namespace || context.namespace || serviceAccount?.namespace || 'default';
  return { context: contextName, namespace, server, cluster, user };
}

function mustFind<T>(entries: ReadonlyMap<string, T>, kind: string, name: string): T {
  const entry = entries.get(name);
  if (entry) return entry;
  throw new UserError(`the kubeconfig has no ${kind} "${name}"; list them with: kubectl config get-${kind}s`);
}

function noServerError(config: Kubeconfig, context: string): UserError {
  if (context) {
    return new UserError(
      `context "${context}" leads to no server; mend its cluster in the kubeconfig, or pass --server`,
    );
  }
  if (config.contexts.size > 0) {
    return new UserError(
      'the kubeconfig has no current context; pass --context, or run: kubectl config use-context NAME',
    );
  }
  return new UserError(
    `no cluster is configured (looked for a kubeconfig in ${config.paths.join(', ')}); set KUBECONFIG or pass --kubeconfig`,
  );
}

/** The named flags that are set. To client-go, an empty string and `false` both mean "not set". */
function pickSet<Name extends keyof ConnectionFlags>(flags: ConnectionFlags, ...names: Name[]) {
  const entries = names.filter((name) => flags[name]).map((name) => [name, flags[name]]);
  return Object.fromEntries(entries) as Pick<ConnectionFlags, Name>;
}

function overrideCluster(cluster: ClusterEntry, flags: ConnectionFlags): ClusterEntry {
  return {
    ...cluster,
    // Either flag replaces all that the file says about verifying the server.
    ...((flags['insecure-skip-tls-verify'] || flags['certificate-authority']) && {
      'insecure-skip-tls-verify': flags['insecure-skip-tls-verify'],
      'certificate-authority': flags['certificate-authority'],
      'certificate-authority-data': undefined,
    }),
    // The file's TLS server name applies only to the file's server.
    ...(flags.server && { server: flags.server, 'tls-server-name': undefined }),
    ...pickSet(flags, 'tls-server-name', 'disable-compression'),
  };
}

function overrideUser(user: UserEntry, flags: ConnectionFlags): UserEntry {
  const extra = new Map<string, string[]>();
  for (const pair of flags['as-user-extra'] ?? []) {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined || value === undefined) throw new UserError('--as-user-extra takes KEY=VALUE');
    extra.set(key, [...(extra.get(key) ?? []), value]);
  }
  return {
    ...user,
    ...(flags['client-certificate'] && { 'client-certificate-data': undefined }),
    ...(flags['client-key'] && { 'client-key-data': undefined }),
    ...(extra.size > 0 && { 'as-user-extra': { ...user['as-user-extra'], ...Object.fromEntries(extra) } }),
    ...(flags['as-group']?.length && { 'as-groups': [...flags['as-group']] }),
    ...pickSet(flags, 'client-certificate', 'client-key', 'token', 'username', 'password', 'as', 'as-uid'),
  };
}

/** A bare `host:port` is plain HTTP to kubectl, whatever else the entry holds. */
function parseServer(server: string): URL {
  const url = URL.parse(server.includes('://') ? server : `http://${server}`);
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url;
  throw new UserError('the server address is not valid; write it as https://HOST:PORT');
}

/** Refuses the combinations that kubectl refuses. client-node would silently pick one side of each. */
function checkConflicts(cluster: ClusterEntry, user: UserEntry, server: URL): void {
  const conflict = (what: string) => new UserError(`the kubeconfig and flags give ${what}`);
  const notBoth = (a: string, hasA: unknown, b: string, hasB: unknown) => {
    if (hasA && hasB) throw conflict(`both ${a} and ${b}; keep one`);
  };
  const { 'certificate-authority': caFile, 'certificate-authority-data': caData } = cluster;
  const { 'client-certificate': certFile, 'client-certificate-data': certData } = user;
  const { 'client-key': keyFile, 'client-key-data': keyData } = user;
  const skipsVerification = server.protocol === 'https:' && cluster['insecure-skip-tls-verify'];

  notBoth('certificate-authority', caFile, 'certificate-authority-data', caData);
  notBoth('a token', user.token || user.tokenFile, 'a username or password', user.username || user.password);
  notBoth('exec', user.exec, 'auth-provider', user['auth-provider']);
  notBoth('a certificate authority', caFile || caData, 'insecure-skip-tls-verify', skipsVerification);
  if (certFile || certData) {
    notBoth('client-certificate', certFile, 'client-certificate-data', certData);
    notBoth('client-key', keyFile, 'client-key-data', keyData);
    if (!keyFile && !keyData) throw conflict('a client certificate without its key; add client-key');
  }
  const hasExtras = Object.keys(user['as-user-extra'] ?? {}).length > 0;
  if (!user.as && (user['as-uid'] || user['as-groups']?.length || hasExtras)) {
    throw conflict('a UID, groups or extras to impersonate, but no user; add --as');
  }
}
