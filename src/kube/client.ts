/** Requests to the API server: credentials, time limits, retries, compression and warnings. */
import { setMaxListeners } from 'node:events';
import type { OutgoingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { UserError } from '../util/errors.ts';
import { Attempt } from './attempt.ts';
import type { WireResponse } from './channel.ts';
import { ServerClock } from './clock.ts';
import type { Credential, CredentialCache } from './credential.ts';
import { ApiError, NoAnswerError } from './errors.ts';
import { displayAddress, noAnswer, refusal } from './faults.ts';
import { type Failure, RetryBudget } from './retry.ts';
import type { Transport } from './transport.ts';

export interface ClientSettings {
  readonly transport: Transport;
  readonly credentials: CredentialCache;
  readonly headers: OutgoingHttpHeaders;
  readonly compress: boolean;
  /** `--request-timeout`, in milliseconds. */
  readonly timeout: number | undefined;
  readonly closed: AbortSignal;
  readonly onWarning: (text: string) => void;
}

export interface Call {
  readonly method: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly body?: { readonly type: string; readonly value: object };
  readonly signal?: AbortSignal;
  /** No retry, and no new credentials. */
  readonly once?: boolean;
}

/** Without `--request-timeout`. The API server itself gives up on a request after as long. */
const REQUEST_SILENCE = 60_000;
/** A live watch brings a bookmark every minute. Ending a merely quiet one costs one request. */
const WATCH_SILENCE = 90_000;

export class Client {
  readonly clock = new ServerClock();
  private readonly warned = new Set<string>();
  private readonly server: URL;

  constructor(private readonly settings: ClientSettings) {
    this.server = settings.transport.route.server;
  }

  async json<T>(call: Call): Promise<T> {
    const text = await this.exchange(call, this.settings.compress, async (response, attempt) => {
      const body = await this.readAll(response, attempt);
      attempt.finish();
      return body;
    });
    try {
      return JSON.parse(text) as T;
    } catch {
      throw new NoAnswerError(
        `the answer from ${displayAddress(this.server)} is not JSON; check that this is the API server's address`,
      );
    }
  }

  /** The lines of an answer that has no end, until the connection is closed, cut or silent. */
  lines(call: Call): Promise<AsyncIterable<string>> {
    return this.exchange(call, false, async (response, attempt) => {
      const awaitMore = () => attempt.expireAfter(WATCH_SILENCE, () => this.silence(WATCH_SILENCE));
      awaitMore();
      return this.readLines(response, attempt, awaitMore, call);
    });
  }

  /** `consume` takes over a successful attempt, and finishes it. */
  private async exchange<T>(
    call: Call,
    compress: boolean,
    consume: (response: WireResponse, attempt: Attempt) => Promise<T>,
  ): Promise<T> {
    const { credentials, closed, timeout } = this.settings;
    const budget = new RetryBudget(call.method === 'GET');
    if (call.signal) setMaxListeners(0, call.signal);
    let renewed = false;

    for (;;) {
      const attempt = new Attempt(call.signal ? [call.signal, closed] : [closed]);
      let credential: Credential | undefined;
      let retryAfter: string | undefined;
      try {
        // The clock starts afterwards: a login may be waiting for a person.
        credential = await attempt.race(credentials.current());
        const limit = timeout ?? REQUEST_SILENCE;
        attempt.expireAfter(limit, () => this.silence(limit));

        const sentAt = Date.now();
        const response = await attempt.race(this.send(call, credential, compress, attempt.signal));
        this.reportWarnings(response);
        // What is sent only once goes through the Pod proxy, whose answers carry the Pod's time.
        if (!call.once) this.clock.adjust(response.headers.date, sentAt);
        if (response.status >= 200 && response.status < 300) return await consume(response, attempt);
        retryAfter = response.headers['retry-after'];
        throw refusal(response.status, await this.readAll(response, attempt), this.server);
      } catch (thrown) {
        attempt.finish();
        attempt.signal.throwIfAborted();
        const failure: Failure = { error: thrown as Error, retryAfter };
        const error =
          thrown instanceof UserError ? thrown : noAnswer(failure.error, this.settings.transport.route);
        if (call.once) throw error;

        if (error instanceof ApiError && error.status === 401 && credential && !renewed) {
          renewed = true;
          const refused = credential;
          if (await this.wait(call, () => credentials.renew(refused))) continue;
        }
        const delay = budget.spend(failure);
        if (delay === undefined) throw error;
        await this.wait(call, (signal) => sleep(delay, undefined, { signal }));
      }
    }
  }

  private async wait<T>(call: Call, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const pause = new Attempt(call.signal ? [call.signal, this.settings.closed] : [this.settings.closed]);
    try {
      return await pause.race(work(pause.signal));
    } finally {
      pause.finish();
    }
  }

  private send(
    call: Call,
    credential: Credential,
    compress: boolean,
    signal: AbortSignal,
  ): Promise<WireResponse> {
    const body = call.body && Buffer.from(JSON.stringify(call.body.value));
    const headers: OutgoingHttpHeaders = {
      ...this.settings.headers,
      accept: 'application/json',
      ...(compress && { 'accept-encoding': 'gzip' }),
      ...(credential.authorization && { authorization: credential.authorization }),
      ...(body && { 'content-type': call.body?.type, 'content-length': body.length }),
    };
    // A gateway such as Rancher's serves the cluster under a path.
    const path = this.server.pathname.replace(/\/+$/, '') + call.path;
    return this.settings.transport.send(
      { method: call.method, path, headers, body, signal },
      credential.certificate,
    );
  }

  private async readAll(response: WireResponse, attempt: Attempt): Promise<string> {
    const chunks: Buffer[] = [];
    for await (const chunk of response.body) {
      chunks.push(chunk);
      if (this.settings.timeout === undefined)
        attempt.expireAfter(REQUEST_SILENCE, () => this.silence(REQUEST_SILENCE));
    }
    attempt.signal.throwIfAborted();
    const body = Buffer.concat(chunks);
    const gzipped = response.headers['content-encoding'] === 'gzip';
    return (gzipped ? gunzipSync(body, { chunkSize: 1024 * 1024 }) : body).toString();
  }

  private async *readLines(
    response: WireResponse,
    attempt: Attempt,
    onData: () => void,
    call: Call,
  ): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    let partial = '';
    try {
      for await (const chunk of response.body) {
        onData();
        const lines = (partial + decoder.decode(chunk, { stream: true })).split('\n');
        partial = lines.pop() ?? '';
        yield* lines.filter(Boolean);
      }
    } catch {
      // A cut is one more way for a watch to end. Opening the next one shows whether the server is there.
    } finally {
      attempt.cancel();
      attempt.finish();
    }
    call.signal?.throwIfAborted();
    this.settings.closed.throwIfAborted();
  }

  private silence(milliseconds: number): NoAnswerError {
    return new NoAnswerError(
      `${displayAddress(this.server)} gave no answer in ${milliseconds / 1000}s; check the cluster, or allow longer with --request-timeout`,
    );
  }

  private reportWarnings({ headers }: WireResponse): void {
    if (!headers.warning) return;
    const header = Buffer.from(headers.warning, 'latin1').toString();
    for (const [, quoted = ''] of header.matchAll(/\b299 \S+ "((?:[^"\\]|\\.)*)"/g)) {
      const text = quoted.replace(/\\(.)/g, '$1');
      if (this.warned.has(text)) continue;
      this.warned.add(text);
      this.settings.onWarning(text);
    }
  }
}
