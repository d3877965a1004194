import http from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Channel, WireRequest, WireResponse } from './channel.ts';
import { proxyAuthorization, type Route } from './dial.ts';

/** A pool of keep-alive connections, one for each request in flight. */
export class Http1Channel implements Channel {
  usable = true;
  private readonly agent: http.Agent;

  /** `first` is the connection on which the server chose HTTP/1.1; `dial` makes more. */
  constructor(
    private readonly route: Route,
    first: Socket,
    dial: () => Promise<Socket>,
  ) {
    const spare = [first];
    this.agent = new DialingAgent(async () => spare.pop() ?? dial());
  }

  retire(): void {
    this.usable = false;
  }

  send({ method, path, headers, body, signal }: WireRequest): Promise<WireResponse> {
    const { server, proxy } = this.route;
    // Plain HTTP is not tunnelled: the proxy is asked for the whole address.
    const relay = server.protocol === 'http:' && proxy?.protocol.startsWith('http') ? proxy : undefined;
    const authorization = relay && proxyAuthorization(relay);
    return new Promise((resolve, reject) => {
      http
        .request({
          agent: this.agent,
          method,
          path: relay ? server.origin + path : path,
          headers: {
            ...headers,
            host: server.host,
            ...(authorization && { 'proxy-authorization': authorization }),
          },
          signal,
        })
        .on('response', (answer) =>
          resolve({ status: answer.statusCode ?? 0, headers: answer.headers, body: answer }),
        )
        .on('error', reject)
        .end(body);
    });
  }
}

class DialingAgent extends http.Agent {
  constructor(private readonly dial: () => Promise<Socket>) {
    super({ keepAlive: true });
  }

  override createConnection(_: unknown, done: (error: Error | null, socket: Duplex) => void): undefined {
    this.dial().then((socket) => done(null, socket), done as (error: Error) => void);
  }
}
