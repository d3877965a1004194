import http2 from 'node:http2';
import type { Socket } from 'node:net';
import { type Channel, UnsentError, type WireRequest, type WireResponse } from './channel.ts';

const { NGHTTP2_CANCEL, NGHTTP2_NO_ERROR, NGHTTP2_REFUSED_STREAM } = http2.constants;

/** A page of 500 Pods is megabytes; the default window of 64 KiB would cost a round trip for each. */
const WINDOW_BYTES = 16 * 1024 * 1024;

/** How a connection that died without a word is found out. Milliseconds; an interval of 0 turns it off. */
export interface HealthCheck {
  readonly interval: number;
  readonly timeout: number;
}

/** Every request as a stream of one connection. */
export class Http2Channel implements Channel {
  private readonly session: http2.ClientHttp2Session;
  private retired = false;

  constructor(server: URL, socket: Socket, health: HealthCheck) {
    this.session = http2.connect(server.origin, {
      createConnection: () => socket,
      settings: { enablePush: false, initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: 1024,
    });
    this.session
      .once('connect', () => this.usable && this.session.setLocalWindowSize(WINDOW_BYTES))
      .on('goaway', () => (this.retired = true))
      // Each open stream is given the error too.
      .on('error', () => (this.retired = true));
    if (health.interval > 0) this.checkHealth(socket, health);
  }

  get usable(): boolean {
    return !this.retired && !this.session.closed && !this.session.destroyed;
  }

  retire(): void {
    this.retired = true;
    this.session.close();
  }

  send({ method, path, headers, body, signal }: WireRequest): Promise<WireResponse> {
    return new Promise((resolve, reject) => {
      if (!this.usable) throw new UnsentError('the connection is closing');
      const stream = this.session.request(
        { ...headers, ':method': method, ':path': path },
        { endStream: !body },
      );
      const cancel = () => stream.close(NGHTTP2_CANCEL);
      const fail = (error: Error) =>
        reject(stream.rstCode === NGHTTP2_REFUSED_STREAM ? new UnsentError(error.message) : error);
      signal.addEventListener('abort', cancel);
      stream
        .on('response', (head) =>
          resolve({ status: Number(head[':status']), headers: head, body: read(stream) }),
        )
        .on('error', fail)
        .on('close', () => {
          signal.removeEventListener('abort', cancel);
          fail(new Error('the connection closed'));
        });
      if (body) stream.end(body);
    });
  }

  private checkHealth(socket: Socket, { interval, timeout }: HealthCheck): void {
    const ping = () => {
      if (!this.usable) return;
      const verdict = setTimeout(() => {
        this.session.destroy(new Error('the server stopped answering'));
        socket.destroy();
      }, timeout).unref();
      this.session.ping(() => clearTimeout(verdict));
    };
    const pings = setInterval(ping, interval).unref();
    this.session.once('close', () => clearInterval(pings));
  }
}

/** A stream that is reset, or whose connection closes, ends as if it were complete. */
async function* read(stream: http2.ClientHttp2Stream): AsyncGenerator<Buffer> {
  yield* stream;
  if ((stream.rstCode ?? NGHTTP2_NO_ERROR) !== NGHTTP2_NO_ERROR) throw new Error('the connection closed');
}
