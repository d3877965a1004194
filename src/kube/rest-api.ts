/** The Kubernetes API's conventions, on top of plain requests. */
import type { V1ListMeta, V1Status } from '@kubernetes/client-node';
import { FIELD_MANAGER } from '../util/program.ts';
import type {
  Api,
  CallOptions,
  Collection,
  Listing,
  ListOptions,
  ObjectAddress,
  Preconditions,
  WatchEvent,
  WriteOptions,
} from './api.ts';
import type { Client } from './client.ts';
import { ApiError, NoAnswerError } from './errors.ts';
import { statusError } from './faults.ts';
import { collectionPath, objectPath } from './paths.ts';

/** Flux strips whatever a manager whose name begins with `kubectl` wrote. */
const PAGE_SIZE = '500';

interface Page<T> {
  readonly metadata?: Pick<V1ListMeta, 'resourceVersion'> & { readonly continue?: string };
  readonly items?: T[] | null;
}

export class RestApi implements Api {
  readonly context: string;
  readonly namespace: string;
  readonly server: string;

  constructor(
    private readonly client: Client,
    where: Pick<Api, 'context' | 'namespace' | 'server'>,
    readonly close: () => void,
  ) {
    this.context = where.context;
    this.namespace = where.namespace;
    this.server = where.server;
  }

  now(): number {
    return this.client.clock.now();
  }

  async get<T>(address: ObjectAddress, options?: CallOptions): Promise<T> {
    return this.getPath(objectPath(address), options);
  }

  getPath<T>(path: string, { signal, once }: CallOptions & { readonly once?: boolean } = {}): Promise<T> {
    return this.client.json({ method: 'GET', path, signal, once });
  }

  async list<T>(collection: Collection, options: ListOptions<T> = {}): Promise<Listing<T>> {
    try {
      return await this.readPages(collection, PAGE_SIZE, options);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 410)) throw error;
      // The snapshot was compacted away between two pages. A list in one piece cannot meet that again.
      return this.readPages(collection, undefined, options);
    }
  }

  async watch<T>(
    collection: Collection,
    resourceVersion: string,
    { signal }: CallOptions = {},
  ): Promise<AsyncIterable<WatchEvent<T>>> {
    const { labelSelector, fieldSelector } = collection;
    const query = {
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion,
      labelSelector,
      fieldSelector,
    };
    return this.readEvents(
      await this.client.lines({ method: 'GET', path: collectionPath(collection, query), signal }),
    );
  }

  async patch<T>(address: ObjectAddress, patch: object, options: WriteOptions = {}): Promise<T> {
    return this.client.json({
      method: 'PATCH',
      path: objectPath(address, { ...writeQuery(options), fieldValidation: 'Strict' }),
      body: { type: 'application/merge-patch+json', value: patch },
      signal: options.signal,
    });
  }

  async create<T>(collection: Collection, object: object, options: WriteOptions = {}): Promise<T> {
    return this.client.json({
      method: 'POST',
      path: collectionPath(collection, writeQuery(options)),
      body: { type: 'application/json', value: object },
      signal: options.signal,
    });
  }

  async delete(
    address: ObjectAddress,
    preconditions: Preconditions,
    options: WriteOptions = {},
  ): Promise<void> {
    // With a body, the server takes every option from it and none from the query.
    const value = {
      apiVersion: 'v1',
      kind: 'DeleteOptions',
      propagationPolicy: 'Background',
      preconditions: { uid: preconditions.uid, resourceVersion: preconditions.resourceVersion },
      dryRun: options.dryRun ? ['All'] : undefined,
    };
    await this.client.json({
      method: 'DELETE',
      path: objectPath(address),
      body: { type: 'application/json', value },
      signal: options.signal,
    });
  }

  private async readPages<T>(
    collection: Collection,
    limit: string | undefined,
    { signal, trim }: ListOptions<T>,
  ): Promise<Listing<T>> {
    const { labelSelector, fieldSelector } = collection;
    const items: T[] = [];
    let next: string | undefined;
    for (;;) {
      const path = collectionPath(collection, { limit, continue: next, labelSelector, fieldSelector });
      const page = await this.getPath<Page<T> | null>(path, { signal });
      // Anything else that answers in JSON must not pass for an empty list.
      if (!page?.metadata || page.items === undefined) throw this.strangeAnswer();
      for (const item of page.items ?? []) items.push(trim ? trim(item) : item);
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion ?? '' };
    }
  }

  private async *readEvents<T>(lines: AsyncIterable<string>): AsyncGenerator<WatchEvent<T>> {
    for await (const line of lines) {
      let event: WatchEvent<T> | { readonly type: 'ERROR'; readonly object: V1Status };
      try {
        event = JSON.parse(line) as typeof event;
      } catch {
        throw this.strangeAnswer();
      }
      if (event.type === 'ERROR') throw statusError(event.object);
      yield event;
    }
  }

  private strangeAnswer(): NoAnswerError {
    return new NoAnswerError(`${this.server} does not answer as an API server does; check that address`);
  }
}

function writeQuery({ dryRun }: WriteOptions): Record<string, string | undefined> {
  return { fieldManager: FIELD_MANAGER, dryRun: dryRun ? 'All' : undefined };
}
