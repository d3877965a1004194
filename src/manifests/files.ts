import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Readable } from 'node:stream';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { systemErrorText } from '../util/errors.ts';
import { ManifestError } from './errors.ts';

const MAX_MEBIBYTES = 64;

/** A file or standard input. One that cannot be found or opened fails only when it is read. */
export interface Source {
  readonly name: string;
  /** @throws ManifestError */
  readonly read: () => Promise<string>;
}

interface SourceOptions {
  readonly recursive: boolean;
  readonly stdin: () => Readable;
  readonly isExcluded?: (path: string) => boolean;
}

export function hasManifestName(path: string): boolean {
  return /\.(ya?ml|json)$/i.test(path);
}

function checkSize(bytes: number): void {
  if (bytes > MAX_MEBIBYTES * 2 ** 20) throw new ManifestError(`larger than ${MAX_MEBIBYTES} MiB; split it`);
}

function asManifestError(error: unknown): unknown {
  const reason = systemErrorText(error);
  return reason === undefined ? error : new ManifestError(reason);
}

/** Checks the size while reading, since a pipe has no size beforehand and may never end. */
function streamSource(name: string, open: () => Readable): Source {
  async function read(): Promise<string> {
    const chunks: Buffer[] = [];
    let bytes = 0;
    try {
      for await (const chunk of open() as AsyncIterable<Buffer>) {
        checkSize((bytes += chunk.length));
        chunks.push(chunk);
      }
    } catch (error) {
      throw asManifestError(error);
    }
    return legacyHookDecode(Buffer.concat(chunks), 'utf-8');
  }
  return { name, read };
}

async function* inFolder(folder: string, options: SourceOptions): AsyncGenerator<Source> {
  const entries = await readdir(folder, { withFileTypes: true });
  for (const entry of entries.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
    const isFolder = entry.isDirectory();
    if (isFolder ? options.recursive : hasManifestName(entry.name)) {
      yield* atPath(join(folder, entry.name), options, isFolder ? 'anything' : 'file');
    }
  }
}

/** In a folder only regular files count: a pipe would block, and a link to a folder could form a loop. */
async function* atPath(
  path: string,
  options: SourceOptions,
  wanted: 'anything' | 'file',
): AsyncGenerator<Source> {
  if (options.isExcluded?.(path)) return;
  try {
    const status = await stat(path);
    if (wanted === 'file' && !status.isFile()) return;
    if (status.isDirectory()) return yield* inFolder(path, options);
    checkSize(status.size);
    yield streamSource(path, () => createReadStream(path));
  } catch (error) {
    yield { name: path, read: () => Promise.reject(asManifestError(error)) };
  }
}

function atArgument(argument: string, options: SourceOptions): AsyncIterable<Source> | Source[] {
  if (argument === '-') return [streamSource('<stdin>', options.stdin)];
  if (!/^https?:\/\//.test(argument)) return atPath(argument, options, 'anything');
  // A URL may carry a token, so it is not printed.
  const error = new ManifestError('not fetched; download it, or pipe it to -f -');
  return [{ name: '<URL>', read: () => Promise.reject(error) }];
}

/** The sources that `-f` arguments stand for, in order and each once. */
export async function* findSources(args: readonly string[], options: SourceOptions): AsyncGenerator<Source> {
  const seen = new Set<string>();
  for (const argument of args) {
    for await (const source of atArgument(argument, options)) {
      if (!seen.has(resolve(source.name))) yield source;
      seen.add(resolve(source.name));
    }
  }
}
