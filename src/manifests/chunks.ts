/**
 * Cuts a text into chunks that are parsed and dropped one by one. A syntax tree takes a hundred times the
 * memory of its text, so the items of a List, which is one document, must not be held together.
 */
import { CST, Parser } from 'yaml';
import { describeSyntaxError, GoLexer, MAX_DEPTH } from '../validate/yaml.ts';
import { ParseError } from './errors.ts';

/** Per document, or per item of a List. A parsed token takes a few hundred bytes of memory. */
const MAX_TOKENS = 1_000_000;

interface Chunk {
  /**
   * An `item` is taken out of a top-level `items`, and leaves a null in the `document` that follows.
   * Before the first comes the `header`, the keys above `items`, whose anchors the items may use.
   */
  readonly role: 'document' | 'header' | 'item';
  readonly tree: CST.Document;
  /** An item's anchor, which the parser keeps outside the item's tree. */
  readonly anchor?: string;
}

type Collection = CST.BlockMap | CST.BlockSequence | CST.FlowCollection;

/** An item leaves a placeholder in its List. It counts, so millions of tiny items reach the limit too. */
const TOKENS_LEFT_BY_ITEM = 4;

/** A lexeme's memory, in tokens. Comments make no nodes; quoted strings are built character by character. */
function weightOf(lexeme: string): number {
  if (lexeme === '\n' || lexeme.startsWith('#')) return 1 / 4;
  return lexeme.startsWith('"') ? 1 + lexeme.length / 16 : 1;
}

function isMap(token: CST.Token | null | undefined): token is CST.BlockMap | CST.FlowCollection {
  return token?.type === 'block-map' || (token?.type === 'flow-collection' && token.start.source === '{');
}

function asDocument(value: CST.Token): CST.Document {
  return { type: 'document', offset: value.offset, start: [], value };
}

/** The top-level `items`, if the parser is inside them. */
function currentList([, root, list]: readonly CST.Token[]): Collection | undefined {
  if (!CST.isCollection(list) || isMap(list) || !isMap(root)) return undefined;
  const key = root.items.at(-1)?.key;
  return CST.isScalar(key) && /^["']?items["']?$/.test(key.source) ? list : undefined;
}

function takeItem(item: CST.CollectionItem): Chunk | undefined {
  // Between brackets, the parser holds an item as a key until it reaches the end of the list.
  const slot = item.value ? 'value' : 'key';
  const token = item[slot];
  if (!isMap(token)) return undefined;
  const anchor = item.start.find(({ type }) => type === 'anchor');
  item.start = item.start.filter((each) => each !== anchor);
  item[slot] = { type: 'scalar', offset: token.offset, indent: token.indent, source: '~', end: [] };
  return { role: 'item', tree: asDocument(token), anchor: anchor?.source.slice(1) };
}

/** Whether a whole JSON object has been read, after which kubectl takes another without a `---`. */
function endsJsonObject([document, root, inner]: readonly CST.Token[]): boolean {
  // A blank line after the object has closed the document already.
  if (!document) return true;
  if (inner || document.type !== 'document') return false;
  const value = root ?? document.value;
  return value?.type === 'flow-collection' && value.end.length > 0;
}

function* documents(tokens: Iterable<CST.Token>): Generator<Chunk> {
  for (const token of tokens) {
    if (token.type === 'error') {
      throw new ParseError(`not valid YAML: ${describeSyntaxError('UNEXPECTED_TOKEN')}`, token.offset);
    }
    if (token.type === 'document') yield { role: 'document', tree: token };
  }
}

export function* splitIntoChunks(text: string, onNewLine: (offset: number) => void): Generator<Chunk> {
  const parser = new Parser(onNewLine);
  const { stack } = parser;
  let list: Collection | undefined;
  let nextItem = 0;
  let tokens = 0;

  function* finishedItems(items: readonly CST.CollectionItem[]): Generator<Chunk> {
    for (const item of items.slice(nextItem)) {
      const chunk = takeItem(item);
      if (chunk) yield chunk;
    }
    // The last item may not have its value yet.
    nextItem = Math.max(0, items.length - 1);
    tokens = items.length * TOKENS_LEFT_BY_ITEM;
  }

  function* finishedDocuments(finished: readonly CST.Token[]): Generator<Chunk> {
    if (list) yield* finishedItems(list.items);
    yield* documents(finished);
    [list, nextItem, tokens] = [undefined, 0, 0];
  }

  for (const lexeme of new GoLexer().lex(text)) {
    if (lexeme === '{' && endsJsonObject(stack)) {
      yield* finishedDocuments([...parser.end(), ...parser.next(CST.DOCUMENT)]);
    }
    const finished = [...parser.next(lexeme)];
    if (finished.length > 0) yield* finishedDocuments(finished);

    if (list && list.items.length > nextItem + 1) {
      yield* finishedItems(list.items);
    } else if (!list && stack.length === 3 && (list = currentList(stack))) {
      const [, root] = stack;
      if (root?.type === 'block-map') {
        yield { role: 'header', tree: asDocument({ ...root, items: root.items.slice(0, -1) }) };
      }
    }

    // The stack also holds the document and the scalar being read.
    if (stack.length > MAX_DEPTH + 2) {
      throw new ParseError(`nested more than ${MAX_DEPTH} levels deep`, parser.offset);
    }
    tokens += weightOf(lexeme);
    if (tokens > MAX_TOKENS) {
      const limit = MAX_TOKENS.toLocaleString('en-US');
      throw new ParseError(`one object is too large: it has more than ${limit} tokens`, parser.offset);
    }
  }
  yield* finishedDocuments([...parser.end()]);
}
