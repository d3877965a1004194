import { readFileSync } from 'node:fs';
import http from 'node:http';
import { createSecureServer } from 'node:http2';
import https from 'node:https';
import { json } from 'node:stream/consumers';
import type { TLSSocket } from 'node:tls';
import type { Endpoint } from '../sandbox/api.ts';
import type { KeyPair } from './certificates.ts';
import { type Listening, serve } from './servers.ts';

/** A list of RayClusters that reached a gateway. */
export interface Visit {
  server: string;
  namespace: string;
  /** Who the API server takes the client for; null if it refuses to say. */
  identity: { username: string; uid?: string; groups: string[]; extra?: object } | null;
}

export interface GatewayOptions {
  name: string;
  cluster: Endpoint;
  /** Without it, plain HTTP. */
  tls?: KeyPair;
  /** The token for a client that brought none, by the name in its certificate. */
  tokenFor(commonName: string | undefined): string | undefined;
  onVisit(visit: Visit): void;
}

/** One more address for the real API server, which tells who came. It also serves under any `/gateway/NAME`. */
export function gateway({ name, cluster, tls, tokenFor, onVisit }: GatewayOptions): Promise<Listening> {
  const ca = readFileSync(cluster.caFile);
  const ask = (method: string, path: string, headers: http.OutgoingHttpHeaders, body?: Buffer) =>
    new Promise<http.IncomingMessage>((resolve, reject) => {
      https
        .request(cluster.server + path, { method, headers, ca }, resolve)
        .on('error', reject)
        .end(body);
    });

  async function handle(request: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const [, prefix = '', path = ''] = /^(\/gateway\/[^/]+)?(.*)$/.exec(request.url!)!;
    const headers: Record<string, string[]> = {};
    for (let index = 0; index < request.rawHeaders.length; index += 2) {
      const header = request.rawHeaders[index]!.toLowerCase();
      if (/^(authorization|accept|impersonate-.*)$/.test(header))
        (headers[header] ??= []).push(request.rawHeaders[index + 1]!);
    }
    // As in the API server, a certificate counts before a token.
    const commonName = tls && (request.socket as TLSSocket).getPeerCertificate().subject?.CN;
    const token = commonName || !headers.authorization ? tokenFor(commonName) : undefined;
    if (token) headers.authorization = [`Bearer ${token}`];

    const namespace = /\/namespaces\/([^/]+)\/rayclusters/.exec(path)?.[1];
    if (namespace) {
      const review = await ask(
        'POST',
        '/apis/authentication.k8s.io/v1/selfsubjectreviews',
        { ...headers, accept: 'application/json', 'content-type': 'application/json' },
        Buffer.from('{}'),
      );
      const identity = ((await json(review)) as any).status?.userInfo ?? null;
      onVisit({ server: name + prefix, namespace, identity });
    }
    const answer = await ask('GET', path, headers);
    answer.pipe(response.writeHead(answer.statusCode!, { 'content-type': answer.headers['content-type'] }));
  }

  const server = tls
    ? createSecureServer({ ...tls, allowHTTP1: true, requestCert: true, rejectUnauthorized: false })
    : http.createServer();
  server.on('request', (request, response) => void handle(request, response).catch(() => response.destroy()));
  return serve(server);
}
