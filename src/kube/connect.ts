import { EXECUTABLE, PLATFORM, VERSION } from '../util/program.ts';
import type { Api } from './api.ts';
import { Client } from './client.ts';
import type { ConnectionFlags } from './connection-flags.ts';
import { CredentialCache } from './credential.ts';
import { chooseDestination } from './destination.ts';
import { NoAnswerError } from './errors.ts';
import { displayAddress } from './faults.ts';
import { fetchCredential, impersonationHeaders, readPem } from './identity.ts';
import { findServiceAccount } from './in-cluster.ts';
import type { ExecEntry } from './kubeconfig-schema.ts';
import { loadKubeconfig } from './kubeconfig.ts';
import { checkLoginPolicy } from './kuberc.ts';
import { chooseProxy } from './proxy.ts';
import { RestApi } from './rest-api.ts';
import { systemAuthorities } from './system-authorities.ts';
import { Transport } from './transport.ts';

export type { ConnectionFlags };

export interface ConnectHooks {
  /** Called once for each distinct warning from the server. */
  onWarning(text: string): void;
  /** Keeps a login command away from the terminal. */
  readonly unattended?: boolean;
  /** Gives up on a login that is still running. */
  readonly signal?: AbortSignal;
}

/**
 * Settles on the cluster, namespace and identity that kubectl would use. A login command runs here, while
 * the terminal is still free; the server is first dialled by the first call.
 */
export async function connect(
  flags: ConnectionFlags,
  hooks: ConnectHooks,
  env: NodeJS.ProcessEnv = process.env,
): Promise<Api> {
  const { context, namespace, url, cluster, user, impersonation } = chooseDestination(
    loadKubeconfig(flags.kubeconfig, env),
    flags,
    { serviceAccount: findServiceAccount(env), master: env.KUBERNETES_MASTER },
  );
  const ca = readPem('certificate authority', cluster.caFile, cluster.caData);
  const route = {
    server: url,
    proxy: chooseProxy(url, cluster.proxyUrl, env),
    ca: ca ?? (url.protocol === 'https:' && !cluster.skipTLSVerify ? systemAuthorities(env) : undefined),
    insecure: cluster.skipTLSVerify,
    serverName: cluster.tlsServerName,
  };
  const headers = {
    'user-agent': `${EXECUTABLE}/v${VERSION} (${PLATFORM})`,
    ...impersonationHeaders(impersonation),
  };

  const lifetime = new AbortController();
  const close = () => lifetime.abort(new NoAnswerError('the connection was closed'));
  const login = async (exec: ExecEntry) => {
    checkLoginPolicy(exec.command ?? '', flags.kuberc, env);
    const { runLogin } = await import('./exec-login.ts');
    const signal = hooks.signal ? AbortSignal.any([hooks.signal, lifetime.signal]) : lifetime.signal;
    return runLogin(exec, { cluster, ca, env, unattended: hooks.unattended ?? false, signal });
  };
  const credentials = new CredentialCache(() => fetchCredential(user, login));
  await credentials.current();

  const client = new Client({
    transport: new Transport(route, env, lifetime.signal),
    credentials,
    headers,
    compress: !cluster.disableCompression,
    timeout: flags['request-timeout'],
    closed: lifetime.signal,
    onWarning: (text) => hooks.onWarning(text),
  });
  return new RestApi(client, { context, namespace, server: displayAddress(url) }, close);
}
