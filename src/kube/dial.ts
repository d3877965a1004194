/** Opens one connection to the server: TCP, through a proxy if there is one, then TLS. */
import { once } from 'node:events';
import net from 'node:net';
import { unescape } from 'node:querystring';
import tls from 'node:tls';
import type { ClientCertificate } from './credential.ts';
import { hostAndPort } from './proxy.ts';

export interface Route {
  readonly server: URL;
  readonly proxy: URL | undefined;
  /** Whom to trust; undefined for the runtime's own list. */
  readonly ca: Buffer | Buffer[] | undefined;
  readonly insecure: boolean;
  readonly serverName: string | undefined;
}

/** No connection came about, so nothing was sent. */
export class DialError extends Error {
  constructor(
    readonly stage: 'server' | 'proxy' | 'tls',
    override readonly cause: NodeJS.ErrnoException,
  ) {
    super(cause.message);
  }
}

const DIAL_TIMEOUT = 15_000;
const TCP_KEEP_ALIVE = 30_000;

/** `signal` ends the attempt. The socket that results is the caller's to close. */
export async function dial(
  route: Route,
  certificate: ClientCertificate | undefined,
  protocols: readonly string[],
  signal: AbortSignal,
): Promise<net.Socket> {
  const { server, proxy } = route;
  let stage: DialError['stage'] = proxy ? 'proxy' : 'server';
  let socket = net.connect(hostAndPort(proxy ?? server));
  const giveUp = () => socket.destroy(Object.assign(new Error('timed out'), { code: 'ETIMEDOUT' }));
  const timer = setTimeout(giveUp, DIAL_TIMEOUT);
  signal.addEventListener('abort', giveUp);
  try {
    await ready(socket, 'connect');
    socket.setNoDelay(true).setKeepAlive(true, TCP_KEEP_ALIVE);
    if (proxy?.protocol === 'https:') {
      socket = startTls(socket, route, hostAndPort(proxy).host, certificate, ['http/1.1']);
      await ready(socket, 'secureConnect');
    }
    if (proxy?.protocol.startsWith('socks')) await tunnelBySocks(socket, proxy, server);
    else if (proxy && server.protocol === 'https:') await tunnelByConnect(socket, proxy, server);

    if (server.protocol === 'https:') {
      stage = 'tls';
      socket = startTls(socket, route, route.serverName ?? hostAndPort(server).host, certificate, protocols);
      await ready(socket, 'secureConnect');
    }
    return socket;
  } catch (error) {
    socket.destroy();
    throw new DialError(stage, error as Error);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
  }
}

/** The header by which an HTTP proxy is given the password in its address. */
export function proxyAuthorization({ username, password }: URL): string | undefined {
  if (!username) return undefined;
  return `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString('base64')}`;
}

async function ready(socket: net.Socket, event: string): Promise<void> {
  // Later faults reach the user through the request that they break.
  socket.on('error', () => {});
  await once(socket, event);
}

function startTls(
  socket: net.Socket,
  route: Route,
  name: string,
  certificate: ClientCertificate | undefined,
  protocols: readonly string[],
): tls.TLSSocket {
  return tls.connect({
    socket,
    host: name,
    // The server name extension cannot carry an IP address.
    servername: net.isIP(name) ? undefined : name,
    ca: route.ca,
    // Go trusts whatever the kubeconfig names as an authority, root or not.
    allowPartialTrustChain: true,
    rejectUnauthorized: !route.insecure,
    ALPNProtocols: [...protocols],
    ...certificate,
  });
}

async function tunnelByConnect(socket: net.Socket, proxy: URL, server: URL): Promise<void> {
  const authority = `${server.hostname}:${hostAndPort(server).port}`;
  const authorization = proxyAuthorization(proxy);
  const lines = [`CONNECT ${authority} HTTP/1.1`, `Host: ${authority}`];
  if (authorization) lines.push(`Proxy-Authorization: ${authorization}`);
  socket.write(`${lines.join('\r\n')}\r\n\r\n`);

  // In TLS the client speaks first, so nothing can follow the proxy's answer yet.
  let answer = '';
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    answer += (chunk as Buffer).toString('latin1');
    if (answer.includes('\r\n\r\n')) break;
  }
  const status = /^HTTP\/1\.[01] (\d{3}[^\r]*)\r\n/.exec(answer)?.[1];
  if (!status?.startsWith('200'))
    throw new Error(status ? `it answered ${status}` : 'it gave no HTTP answer');
}

async function tunnelBySocks(socket: net.Socket, proxy: URL, server: URL): Promise<void> {
  const { SocksClient } = await import('socks');
  await SocksClient.createConnection({
    existing_socket: socket,
    command: 'connect',
    proxy: {
      ...hostAndPort(proxy),
      type: 5,
      userId: unescape(proxy.username),
      password: unescape(proxy.password),
    },
    destination: hostAndPort(server),
  });
}
