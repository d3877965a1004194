/** Reading a head's JSON as it arrives. Its lists have no pages, and a log is one string of any length. */
import { isDeepStrictEqual } from 'node:util';
import { getManyValues, none } from 'stream-chain/defs.js';
import { Assembler } from 'stream-json/core/assembler.js';
import { jsonParser, type Token } from 'stream-json/core/parser.js';

export type Body = AsyncIterable<Uint8Array>;

/** The answer is not what this endpoint gives in any Ray that the plugin knows. */
export class ShapeError extends Error {}

/** No row comes near these, even with its runtime environment. */
const LIMITS = { maxDepth: 100, maxPackedLength: 16 * 2 ** 20 };
/** The most tokens to hold at a time, of one row and of what surrounds the rows. */
const MAX_HELD_TOKENS = 1_000_000;

/** The tokens of each part of the body. With `streamStrings`, a string comes in parts too. */
async function* tokensOf(body: Body, streamStrings: boolean): AsyncGenerator<Token[]> {
  const parser = jsonParser({ ...LIMITS, streamValues: false, streamStrings, packStrings: !streamStrings });
  const decoder = new TextDecoder();
  function parse(text: string | typeof none): Token[] {
    try {
      const tokens = parser(text as string);
      return tokens === none ? [] : getManyValues(tokens);
    } catch {
      // The parser's own message may quote the answer, which may hold secrets.
      throw new ShapeError();
    }
  }
  for await (const bytes of body) yield parse(decoder.decode(bytes, { stream: true }));
  yield parse(none);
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
  const assembler = new Assembler<Record<string, unknown> | unknown[]>();
  let held = 0;
  let heldBeforeRows: number | undefined;
  for await (const tokens of tokensOf(body, false)) {
    for (const token of tokens) {
      if (++held > MAX_HELD_TOKENS) throw new ShapeError();
      const { current: rows, depth } = assembler.consume(token);
      if (depth !== path.length + 1 || !rows || !isDeepStrictEqual(assembler.path, path)) continue;
      heldBeforeRows ??= held;
      for (const [key, row] of Object.entries(rows)) {
        onRow(row, key);
        if (Array.isArray(rows)) rows.pop();
        else delete rows[key];
        held = heldBeforeRows;
      }
    }
  }
  if (heldBeforeRows === undefined) throw new ShapeError();
  return assembler.current;
}

/** Calls `onPart` with the parts of the string that the document's own field `key` holds. */
export async function readString(
  body: Body,
  key: string,
  onPart: (text: string) => Promise<void>,
): Promise<void> {
  let [depth, lastKey, isComplete] = [0, '', false];
  for await (const tokens of tokensOf(body, true)) {
    let part = '';
    for (const token of tokens) {
      const isWanted = depth === 1 && lastKey === key;
      if (token.name === 'startObject' || token.name === 'startArray') depth++;
      else if (token.name === 'endObject' || token.name === 'endArray') depth--;
      else if (token.name === 'keyValue') lastKey = token.value;
      else if (isWanted && token.name === 'stringChunk') part += token.value;
      else if (isWanted && token.name === 'endString') isComplete = true;
    }
    if (part) await onPart(part);
  }
  if (!isComplete) throw new ShapeError();
}
