/** Loopback servers to stand between a client and the API server. */
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { LOOPBACK, listen } from '../sandbox/loopback.ts';
import type { KeyPair } from './certificates.ts';

export interface Listening {
  port: number;
  /** Every connection so far, open or not. */
  sockets: net.Socket[];
  close(): void;
}

export async function serve(server: net.Server): Promise<Listening> {
  const sockets: net.Socket[] = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  const close = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { port: await listen(server), sockets, close };
}

/** Whatever name the client asked for, a tunnel leads only to loopback. */
function splice(client: net.Socket, port: number): void {
  const upstream = net.connect(port, LOOPBACK).on('error', () => client.destroy());
  client.on('close', () => upstream.destroy());
  client.pipe(upstream).pipe(client);
}

/** An HTTP proxy. `onUse` gets the credentials and target of each use; it takes only the `wanted` credentials. */
export function httpProxy(
  onUse: (credentials: string, target?: string) => void,
  { wanted, tls }: { wanted?: string; tls?: KeyPair } = {},
): Promise<Listening> {
  const admit = ({ headers, url }: http.IncomingMessage) => {
    const credentials = atob(headers['proxy-authorization']?.replace('Basic ', '') ?? '');
    onUse(credentials, url);
    return wanted === undefined || credentials === wanted;
  };
  const server: http.Server = tls ? https.createServer(tls) : http.createServer();
  server.on('request', (request, response) => {
    if (!admit(request)) return void response.writeHead(407).end();
    const { port, pathname, search } = new URL(request.url!);
    const options = {
      host: LOOPBACK,
      port,
      path: pathname + search,
      method: request.method,
      headers: request.headers,
    };
    const relay = (answer: http.IncomingMessage) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
    request.pipe(http.request(options, relay).on('error', () => response.destroy()));
  });
  server.on('connect', (request, client: net.Socket) => {
    if (!admit(request)) return void client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    splice(client, Number(request.url!.split(':').at(-1)));
  });
  return serve(server);
}

export function socksProxy(onUse: () => void): Promise<Listening> {
  const greet = async (client: net.Socket) => {
    await once(client, 'data');
    client.write(Uint8Array.of(5, 0));
    const [request] = (await once(client, 'data')) as [Buffer];
    onUse();
    client.write(Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    splice(client, request.readUInt16BE(request.length - 2));
  };
  return serve(net.createServer((client) => void greet(client).catch(() => client.destroy())));
}

/** Relays to `port`. After `freeze`, connections that are open pass nothing more, and stay open. */
export async function relay(port: number): Promise<Listening & { freeze(): void }> {
  const listening = await serve(net.createServer((client) => splice(client, port)));
  return { ...listening, freeze: () => listening.sockets.forEach((socket) => socket.unpipe()) };
}
