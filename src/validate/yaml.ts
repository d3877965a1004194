/** YAML as Go reads it, in kubectl and in the operator, where that differs from the `yaml` package. */
import {
  Composer,
  type Document,
  type ErrorCode,
  isCollection,
  isMap,
  isScalar,
  Lexer,
  Parser,
  visit,
  type YAMLError,
  type Scalar,
} from 'yaml';
import { resolveScalar } from './scalars.ts';

/** Far deeper than any manifest, and shallow enough for code that recurses. */
export const MAX_DEPTH = 200;

/** The longest string field, such as `serveConfigV2`, that is checked as YAML. */
const MAX_EMBEDDED_LENGTH = 2 ** 20;

/** Scalars stay text, for the caller to resolve as Go does. Go lets a later key replace an earlier one. */
export const COMPOSER_OPTIONS = {
  schema: 'failsafe',
  strict: false,
  uniqueKeys: false,
  logLevel: 'error',
} as const;

/** Replacements for the package's own messages, which quote the source and so could leak a password. */
const SYNTAX_ERRORS: Readonly<Partial<Record<ErrorCode, string>>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes begins no known escape',
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BAD_SCALAR_START: 'a value that begins with @, ` or % needs quotes',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value with ": " needs quotes',
  BLOCK_IN_FLOW: 'a comma or a closing bracket is missing',
  MISSING_CHAR: 'a colon, comma, dash, closing quote or bracket is missing',
  MULTILINE_IMPLICIT_KEY: 'a colon is missing, or the indentation is wrong',
  TAB_AS_INDENT: 'a tab is used for indentation',
};

export function describeSyntaxError(code: ErrorCode): string {
  return SYNTAX_ERRORS[code] ?? 'unexpected text';
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

/** The first error that Go would raise too. Go accepts the escape `\'`, which standard YAML lacks. */
export function firstError({ errors }: Document, text: string): YAMLError | undefined {
  return errors.find(({ code, pos }) => !(code === 'BAD_DQ_ESCAPE' && text.startsWith("\\'", pos[0])));
}

/** Private members that `GoLexer` overrides for want of an option. `yaml` is pinned, and tests cover this. */
interface LexerInternals extends Pick<Lexer, 'lex'> {
  /** The least indentation of a line that continues the current value. */
  indentNext: number;
  parseFlowCollection(): Generator<string, unknown>;
  parseQuotedScalar(): Generator<string, unknown>;
}

/** Go accepts any indentation between brackets or quotes, and real manifests rely on that. */
export class GoLexer extends (Lexer as unknown as new () => LexerInternals) {
  override parseFlowCollection(): Generator<string, unknown> {
    return this.atAnyIndent(super.parseFlowCollection());
  }

  override parseQuotedScalar(): Generator<string, unknown> {
    return this.atAnyIndent(super.parseQuotedScalar());
  }

  private *atAnyIndent(step: Generator<string, unknown>): Generator<string, unknown> {
    const { indentNext } = this;
    this.indentNext = 0;
    const next = yield* step;
    this.indentNext = indentNext;
    return next;
  }
}

function composeEmbedded(text: string): Document.Parsed | undefined {
  // Text beyond our limits passes unchecked, because the operator may well be able to read it.
  if (text === '' || text.length > MAX_EMBEDDED_LENGTH) return undefined;
  const parser = new Parser();
  const tokens = [];
  for (const lexeme of new GoLexer().lex(text)) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) return undefined;
  }
  // Go reads the first document and nothing after it.
  const [document] = new Composer(COMPOSER_OPTIONS).compose([...tokens, ...parser.end()]);
  return document;
}

/** Why the operator could not read a string field as a YAML map; undefined if it could, or if it is empty. */
export function whyNotAMap(text: string): string | undefined {
  const document = composeEmbedded(text);
  if (!document) return undefined;

  const error = firstError(document, text);
  if (error) return `on its line ${lineAt(text, error.pos[0])}, ${describeSyntaxError(error.code)}`;
  const { contents } = document;
  const isNull = isScalar(contents) && resolveScalar(contents) === null;
  if (contents && !isNull && !isMap(contents))
    return `it is a ${isScalar(contents) ? 'single value' : 'list'}`;

  const anchors = new Set<string | undefined>();
  let reason: string | undefined;
  visit(document, {
    Value: (_, node) => void anchors.add(node.anchor),
    Alias: (_, { source }) => {
      if (!anchors.has(source)) reason ??= 'a value that begins with * needs quotes, or an anchor';
    },
    Pair: (_, { key }) => {
      if (isCollection(key)) reason ??= 'a key is a list or a map, as in a template that is not rendered';
    },
  });
  return reason;
}

/** The YAML in a string field, with the types that the operator gives its values. Undefined if that cannot be told. */
export function readEmbedded(text: string): unknown {
  const document = composeEmbedded(text);
  if (!document || firstError(document, text)) return undefined;
  let hasMerge = false;
  visit(document, {
    Scalar(role, node) {
      if (role === 'key') hasMerge ||= node.source === '<<';
      else node.value = resolveScalar(node as Scalar.Parsed);
    },
  });
  try {
    return hasMerge ? undefined : document.toJS();
  } catch {
    // An alias has no anchor, or aliases repeat too much.
    return undefined;
  }
}
