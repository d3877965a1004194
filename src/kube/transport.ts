import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import type { Channel, WireRequest, WireResponse } from './channel.ts';
import type { ClientCertificate } from './credential.ts';
import { dial, type Route } from './dial.ts';
import { type HealthCheck, Http2Channel } from './http2-channel.ts';

interface Opening {
  readonly certificate: ClientCertificate | undefined;
  readonly channel: Promise<Channel>;
}

/** Keeps one channel to the server, and opens another when that one is lost or the certificate changes. */
export class Transport {
  private current: Opening | undefined;
  private readonly sockets = new Set<Socket>();
  private readonly http2: boolean;
  private readonly health: HealthCheck;

  /** Every connection ends with `closed`. The variables read from `env` are client-go's. */
  constructor(
    readonly route: Route,
    env: NodeJS.ProcessEnv,
    private readonly closed: AbortSignal,
  ) {
    const milliseconds = (seconds = '') => (/^\d{1,6}$/.test(seconds) ? Number(seconds) * 1000 : undefined);
    this.http2 = !env.DISABLE_HTTP2;
    this.health = {
      interval: milliseconds(env.HTTP2_READ_IDLE_TIMEOUT_SECONDS) ?? 30_000,
      timeout: milliseconds(env.HTTP2_PING_TIMEOUT_SECONDS) || 15_000,
    };
    setMaxListeners(0, closed);
    closed.addEventListener('abort', () => this.sockets.forEach((socket) => socket.destroy()));
  }

  async send(request: WireRequest, certificate: ClientCertificate | undefined): Promise<WireResponse> {
    const channel = await this.channelFor(certificate);
    request.signal.throwIfAborted();
    return channel.send(request);
  }

  private async channelFor(certificate: ClientCertificate | undefined): Promise<Channel> {
    const known = this.current;
    if (known) {
      const channel = await known.channel;
      if (channel.usable && known.certificate?.cert === certificate?.cert) return channel;
      // Another request may have replaced it meanwhile.
      if (this.current !== known) return this.channelFor(certificate);
      channel.retire();
    }
    const opening = { certificate, channel: this.open(certificate) };
    this.current = opening;
    opening.channel.catch(() => (this.current = undefined));
    return opening.channel;
  }

  private async open(certificate: ClientCertificate | undefined): Promise<Channel> {
    const socket = await this.connect(certificate, this.http2 ? ['h2', 'http/1.1'] : ['http/1.1']);
    if ((socket as Partial<TLSSocket>).alpnProtocol === 'h2') {
      return new Http2Channel(this.route.server, socket, this.health);
    }
    const { Http1Channel } = await import('./http1-channel.ts');
    return new Http1Channel(this.route, socket, () => this.connect(certificate, ['http/1.1']));
  }

  private async connect(
    certificate: ClientCertificate | undefined,
    protocols: readonly string[],
  ): Promise<Socket> {
    this.closed.throwIfAborted();
    const socket = await dial(this.route, certificate, protocols, this.closed);
    this.sockets.add(socket);
    return socket.once('close', () => this.sockets.delete(socket));
  }
}
