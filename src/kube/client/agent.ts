/** Has client-node's `KubeConfig` supply the TLS options, the Authorization header and the agent. */
import type { Agent, RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import tls from 'node:tls';
// The package's index would load every generated API, which takes about a second.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { Credential } from '../auth/credential.ts';
import { unbracket } from '../config/proxy.ts';

/** How to reach the API server, and how to verify it. */
export interface Endpoint {
  readonly server: URL;
  readonly proxy: URL | undefined;
  /** The authorities to trust, in base64; undefined for the runtime's own list. */
  readonly caData: string | undefined;
  readonly skipTLSVerify: boolean;
  readonly tlsServerName: string | undefined;
}

export interface AgentAndAuth extends Pick<RequestOptions, 'headers' | 'auth'> {
  readonly agent: Agent;
}

/** An unused connection is closed after this long, before a load balancer or a NAT silently drops it. */
const IDLE_TIMEOUT_MS = 30_000;
export const TCP_KEEP_ALIVE_MS = 30_000;

/** The agent has no limit on sockets: each watch holds one, and a write must never queue behind them. */
export async function createAgent(endpoint: Endpoint, credential: Credential): Promise<AgentAndAuth> {
  const { server, proxy, caData, skipTLSVerify, tlsServerName } = endpoint;
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    {
      name: 'cluster',
      server: server.origin,
      caData,
      // client-node refuses plain HTTP unless verification is off.
      skipTLSVerify: skipTLSVerify || server.protocol === 'http:',
      // TLS cannot send an IP address as the server name. It is still verified, below.
      tlsServerName: isIP(tlsServerName ?? '') ? undefined : tlsServerName,
      // Go lets a SOCKS proxy resolve the server's name. client-node does so only for `socks5h`.
      proxyUrl: proxy?.href.replace(/^socks5:/, 'socks5h:'),
    },
    { name: 'user', ...credential },
  );
  const options: RequestOptions = {};
  await config.applyToHTTPSOptions(options);

  const { agent, headers, auth, ca, cert, key } = options as RequestOptions & AgentAndAuth;
  const tlsOptions = {
    // One context spares each connection the parsing of the certificates. Go trusts an intermediate CA too.
    secureContext: tls.createSecureContext({ ca, cert, key, allowPartialTrustChain: true }),
    // client-node leaves this unset, so NODE_TLS_REJECT_UNAUTHORIZED could turn verification off.
    rejectUnauthorized: !skipTLSVerify,
  };
  // For a server given by IP address, the SOCKS agent would verify the proxy's name instead.
  const checkServerIdentity = (_: string, certificate: tls.PeerCertificate) =>
    tls.checkServerIdentity(tlsServerName ?? unbracket(server.hostname), certificate);
  // `KubeConfig` takes no options for the agent that it builds, so they are set afterwards.
  Object.assign(agent.options, tlsOptions, { checkServerIdentity, timeout: IDLE_TIMEOUT_MS });
  Object.assign(agent, {
    // client-node would open a connection for every request.
    keepAlive: true,
    keepAliveMsecs: TCP_KEEP_ALIVE_MS,
    // The SOCKS agent would guess the protocol from a stack trace.
    protocol: server.protocol,
  });
  if (proxy?.protocol.startsWith('http')) Object.assign(agent, httpProxySettings(proxy, tlsOptions));
  return { agent, headers, auth };
}

/**
 * The HTTP proxy agent fails on a proxy's IP address: it keeps IPv6's brackets, and for the protocol `https:`
 * it sends the address as the TLS server name. Spelled `https`, it still uses TLS but leaves the name to us.
 */
function httpProxySettings({ protocol, hostname, port, username, password }: URL, tlsOptions: object) {
  const host = unbracket(hostname);
  return {
    proxy: { protocol: protocol.replace('https:', 'https'), hostname: host, port, username, password },
    // Go verifies an HTTPS proxy with the same authorities as the server.
    proxyRequestOptions: { ...tlsOptions, servername: isIP(host) ? '' : host },
  };
}
