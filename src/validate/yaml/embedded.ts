/** The YAML in a string field, such as `serveConfigV2`, as the operator reads it. */
import { isMapping } from '../../util/values.ts';
import { YamlError } from './errors.ts';
import { readDocument } from './read.ts';
import { documentsIn, withLineFeeds } from './text.ts';
import { aliasBudgetFor } from './tree.ts';

/** Text beyond our limits passes unchecked, because the operator may well be able to read it. */
const MAX_LENGTH = 2 ** 20;

interface Reading {
  readonly text: string;
  readonly value?: unknown;
  readonly error?: YamlError;
}

function read(text: string): Reading {
  if (text.length > MAX_LENGTH) return { text };
  // Go reads the first document and nothing after it.
  const [document = ''] = documentsIn(withLineFeeds(text).replace(/^\ufeff+/, ''));
  const [beforeEnd = ''] = document.split(/\n\.\.\.(?=\s|$)/, 1);
  try {
    const [root] = readDocument(beforeEnd, { firstLine: 1, budget: aliasBudgetFor(text) });
    return { text, value: root?.value };
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    return error.fault === 'limit' ? { text } : { text, error };
  }
}

/** Several rules read the same field, one after another. */
let last: Reading = { text: '' };
const readingOf = (text: string): Reading => (last = last.text === text ? last : read(text));

/** Why the operator could not read it as a map; undefined if it could, or if it is empty. */
export function whyNotAMap(text: string): string | undefined {
  const { value, error } = readingOf(text);
  if (error?.fault === 'alias') return 'a value that begins with * needs quotes, or an anchor';
  if (error?.fault === 'key') return 'a key is a list or a map, as in a template that is not rendered';
  if (error) return `on its line ${error.line}, ${error.reason}`;
  return value == null || isMapping(value)
    ? undefined
    : `it is a ${Array.isArray(value) ? 'list' : 'single value'}`;
}

/** With the types that the operator gives its values. Undefined if that cannot be told. */
export const readEmbedded = (text: string): unknown => readingOf(text).value;
