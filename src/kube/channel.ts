/** One request and its answer, the same over HTTP/2 and HTTP/1.1. */
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';

export interface WireRequest {
  readonly method: string;
  /** With its query, already escaped. */
  readonly path: string;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: Buffer;
  /** Ends the exchange, at any point up to the last byte of the answer. */
  readonly signal: AbortSignal;
}

export interface WireResponse {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Throws if the answer is cut short. */
  readonly body: AsyncIterable<Buffer>;
}

export interface Channel {
  /** False once it takes no new request. */
  readonly usable: boolean;
  send(request: WireRequest): Promise<WireResponse>;
  /** Takes no new request, and lets open ones finish. */
  retire(): void;
}

/** The server turned the request away unread, so even a write can be sent again. */
export class UnsentError extends Error {}
