/** Reading a head's JSON as it arrives. Its lists have no pages, and a log is one string of any length. */
import { pipeline } from 'node:stream/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Token } from 'stream-json/parser.js';
import { systemErrorText, UserError } from '../../util/errors.ts';

export type Body = AsyncIterable<Uint8Array>;

/** The answer is not what this endpoint gives in any Ray that the plugin knows. */
export class ShapeError extends Error {}

/** No string that is read, nor the runtime environment beside it, comes near these. */
const MAX_STRING_LENGTH = 16 * 2 ** 20;
const MAX_DEPTH = 100;
/** The most tokens to hold at a time: of one row, or of what surrounds the rows. */
const MAX_HELD_TOKENS = 1_000_000;

async function parse<T>(
  body: Body,
  streamStrings: boolean,
  read: (tokens: AsyncIterable<Token>) => Promise<T>,
): Promise<T> {
  const { parser } = await import('stream-json/parser.js');
  const options = {
    streamValues: false,
    streamStrings,
    packStrings: !streamStrings,
    maxDepth: MAX_DEPTH,
    maxPackedLength: MAX_STRING_LENGTH,
  };
  return pipeline(body, parser.asStream(options), read).catch((error: unknown) => {
    // The parser's own message may quote the answer, which may hold secrets.
    throw error instanceof UserError || systemErrorText(error) ? error : new ShapeError();
  });
}

/**
 * Calls `onRow` with each item of the list or map at `path`, and keeps none.
 * Returns the document, with that list or map empty.
 */
export async function readRows(
  body: Body,
  path: readonly string[],
  onRow: (row: unknown, key: string) => void,
): Promise<unknown> {
  const { Assembler } = await import('stream-json/assembler.js');
  const assembler = new Assembler<Record<string, unknown> | unknown[]>();
  let wasFound = false;
  let [held, heldBeforeRow] = [0, 0];
  await parse(body, false, async (tokens) => {
    for await (const token of tokens) {
      if (++held > MAX_HELD_TOKENS) throw new ShapeError();
      const { current: rows, depth } = assembler.consume(token);
      if (depth !== path.length + 1 || !rows || !isDeepStrictEqual(assembler.path, path)) continue;
      if (!wasFound) [wasFound, heldBeforeRow] = [true, held];
      for (const [key, row] of Object.entries(rows)) {
        onRow(row, key);
        if (Array.isArray(rows)) rows.pop();
        else delete rows[key];
        held = heldBeforeRow;
      }
    }
  });
  if (!wasFound || !assembler.done) throw new ShapeError();
  return assembler.current;
}

/** Calls `onPart` with the parts of the string that the document's own field `key` holds. */
export function readString(body: Body, key: string, onPart: (text: string) => Promise<void>): Promise<void> {
  return parse(body, true, async (tokens) => {
    let [depth, lastKey, isComplete] = [0, '', false];
    for await (const token of tokens) {
      const isWanted = depth === 1 && lastKey === key;
      if (token.name === 'startObject' || token.name === 'startArray') depth++;
      else if (token.name === 'endObject' || token.name === 'endArray') depth--;
      else if (token.name === 'keyValue') lastKey = token.value;
      else if (isWanted && token.name === 'stringChunk') await onPart(token.value);
      else if (isWanted && token.name === 'endString') isComplete = true;
    }
    if (!isComplete) throw new ShapeError();
  });
}
