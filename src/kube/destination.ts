/** Decides the server, namespace and identity from a kubeconfig and flags, as client-go does. */
import { type Cluster, newClusters, newUsers, type User } from '@kubernetes/client-node/dist/config_types.js';
import { UserError } from '../util/errors.ts';
import type { ConnectionFlags } from './connection-flags.ts';
import type { ServiceAccount } from './in-cluster.ts';
import { type ClusterEntry, type UserEntry, withoutUnset } from './kubeconfig-schema.ts';
import type { Kubeconfig } from './kubeconfig.ts';

export interface Destination {
  readonly context: string;
  readonly namespace: string;
  readonly url: URL;
  readonly cluster: Cluster & {
    readonly disableCompression: boolean;
    /** What the cluster entry holds for a login command. */
    readonly execConfig: unknown;
  };
  readonly user: User & Pick<UserEntry, 'exec' | 'tokenFile'>;
  readonly impersonation: Pick<UserEntry, 'as' | 'as-uid' | 'as-groups' | 'as-user-extra'>;
}

/** What serves when the kubeconfig names no server. */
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
  // A name given by a flag must exist. One that a context gives may dangle, for flags to fill in.
  const clusterName = flags.cluster || context.cluster || '';
  const userName = flags.user || context.user || '';
  let cluster = flags.cluster
    ? mustFind(config.clusters, 'cluster', clusterName)
    : config.clusters.get(clusterName);
  let user = flags.user ? mustFind(config.users, 'user', userName) : config.users.get(userName);

  if (!flags.server && !cluster?.server) {
    if (serviceAccount) {
      cluster = { server: serviceAccount.server, 'certificate-authority': serviceAccount.caFile };
      user = flags.token ? {} : { tokenFile: serviceAccount.tokenFile };
    } else if (master) {
      cluster = { ...cluster, server: master };
    } else {
      throw noServer(config, contextName);
    }
  }
  cluster = overrideCluster(cluster ?? {}, flags);
  user = overrideUser(user ?? {}, flags);
  const url = parseServer(cluster.server ?? '');
  checkConsistency(cluster, user, url);

  // Impersonation is no secret, but credentials never travel in clear.
  const credentials = url.protocol === 'https:' ? user : {};
  const [parsedCluster] = newClusters([{ name: clusterName || url.host, cluster }]) as [Cluster];
  const [parsedUser] = newUsers([{ name: userName || 'default', user: credentials }]) as [User];
  return {
    context: contextName,
    namespace: flags.namespace || context.namespace || serviceAccount?.namespace || 'default',
    url,
    cluster: {
      ...parsedCluster,
      disableCompression: cluster['disable-compression'] ?? false,
      execConfig: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')
        ?.extension,
    },
    user: { ...parsedUser, tokenFile: credentials.tokenFile },
    impersonation: {
      as: user.as,
      'as-uid': user['as-uid'],
      'as-groups': user['as-groups'],
      'as-user-extra': user['as-user-extra'],
    },
  };
}

function mustFind<T>(entries: ReadonlyMap<string, T>, kind: string, name: string): T {
  const entry = entries.get(name);
  if (entry) return entry;
  throw new UserError(`the kubeconfig has no ${kind} "${name}"; list them with: kubectl config get-${kind}s`);
}

function noServer(config: Kubeconfig, context: string): UserError {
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

function overrideCluster(cluster: ClusterEntry, flags: ConnectionFlags): ClusterEntry {
  const trust = withoutUnset({
    'insecure-skip-tls-verify': flags['insecure-skip-tls-verify'],
    'certificate-authority': flags['certificate-authority'],
  });
  return {
    ...cluster,
    // Either flag replaces all that the file says about whom to trust.
    ...(Object.keys(trust).length > 0 && {
      'insecure-skip-tls-verify': undefined,
      'certificate-authority': undefined,
      'certificate-authority-data': undefined,
    }),
    // A server name belongs to the address that it was written for.
    ...(flags.server && { 'tls-server-name': undefined }),
    ...trust,
    ...withoutUnset({
      server: flags.server,
      'tls-server-name': flags['tls-server-name'],
      'disable-compression': flags['disable-compression'],
    }),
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
    ...withoutUnset({
      'client-certificate': flags['client-certificate'],
      'client-key': flags['client-key'],
      token: flags.token,
      username: flags.username,
      password: flags.password,
      as: flags.as,
      'as-uid': flags['as-uid'],
      'as-groups': flags['as-group'],
    }),
  };
}

/** A bare `host:port` is plain HTTP to kubectl, whatever else the entry holds. */
function parseServer(server: string): URL {
  const url = URL.parse(server.includes('://') ? server : `http://${server}`);
  if (url?.protocol === 'https:' || url?.protocol === 'http:') return url;
  throw new UserError('the server address is not valid; write it as https://HOST:PORT');
}

/** What kubectl refuses rather than guess at. */
function checkConsistency(cluster: ClusterEntry, user: UserEntry, url: URL): void {
  const refuse = (fault: string): never => {
    throw new UserError(`the kubeconfig and flags give ${fault}`);
  };
  const notBoth = (a: string, hasA: unknown, b: string, hasB: unknown) =>
    hasA && hasB && refuse(`both ${a} and ${b}; keep one`);
  const [caFile, caData] = [cluster['certificate-authority'], cluster['certificate-authority-data']];
  const [certFile, certData] = [user['client-certificate'], user['client-certificate-data']];
  const [keyFile, keyData] = [user['client-key'], user['client-key-data']];

  notBoth('certificate-authority', caFile, 'certificate-authority-data', caData);
  notBoth('a token', user.token || user.tokenFile, 'a username or password', user.username || user.password);
  notBoth('exec', user.exec, 'auth-provider', user['auth-provider']);
  if (url.protocol === 'https:') {
    notBoth(
      'a certificate authority',
      caFile || caData,
      'insecure-skip-tls-verify',
      cluster['insecure-skip-tls-verify'],
    );
  }
  if (certFile || certData) {
    notBoth('client-certificate', certFile, 'client-certificate-data', certData);
    notBoth('client-key', keyFile, 'client-key-data', keyData);
    if (!keyFile && !keyData) refuse('a client certificate without its key; add client-key');
  }
  if (
    !user.as &&
    (user['as-uid'] || user['as-groups'] || Object.keys(user['as-user-extra'] ?? {}).length > 0)
  ) {
    refuse('a UID, groups or extras to impersonate, but no user; add --as');
  }
}
