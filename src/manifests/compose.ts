import { Composer, CST, type ParsedNode } from 'yaml';
import { COMPOSER_OPTIONS, describeSyntaxError, firstError } from '../validate/yaml.ts';
import { ParseError } from './errors.ts';

/** Whether a token that begins before an error was left open, and so is its likely cause. */
function isLeftOpen(token: CST.Token, errorOffset: number, text: string): boolean {
  if (token.offset >= errorOffset) return false;
  if (token.type === 'flow-collection') {
    return token.end[0]?.source !== (token.start.source === '{' ? '}' : ']');
  }
  if (token.type !== 'double-quoted-scalar' && token.type !== 'single-quoted-scalar') return false;
  // An unclosed quote runs on to the next quote on a later line, and the parser fails on that line.
  const end = token.offset + token.source.length;
  return token.source.includes('\n') && !text.slice(end, Math.max(end, errorOffset)).includes('\n');
}

/** Composes a syntax tree into a node. An unclosed quote or bracket is reported where it opens. */
export function compose(tree: CST.Document, text: string): ParsedNode | null {
  const [document] = new Composer(COMPOSER_OPTIONS).compose([tree]);
  const error = document && firstError(document, text);
  if (!error) return document?.contents ?? null;

  const [offset] = error.pos;
  let failure = new ParseError(`not valid YAML: ${describeSyntaxError(error.code)}`, offset);
  CST.visit(tree, ({ key, value }) => {
    for (const token of [key, value]) {
      if (!token || !isLeftOpen(token, offset, text)) continue;
      const opener = token.type === 'flow-collection' ? 'bracket' : 'quote';
      failure = new ParseError(`not valid YAML: a ${opener} on this line is not closed`, token.offset);
    }
  });
  throw failure;
}
