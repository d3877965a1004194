import { LineCounter } from 'yaml';
import { isMapping } from '../util/values.ts';
import { Field, type Path } from '../validate/field.ts';
import { lineAt } from '../validate/yaml.ts';
import { splitIntoChunks } from './chunks.ts';
import { compose } from './compose.ts';
import { ManifestError, ParseError } from './errors.ts';
import { type OverwrittenKey, ValueBuilder } from './values.ts';

/** One object of any kind: a document, or an item of a List. */
export interface Manifest {
  readonly value: unknown;
  /** The line of a key, or of its nearest ancestor if it is missing. */
  readonly lineOf: (path: Path) => number;
  readonly overwritten: readonly (Omit<OverwrittenKey, 'offset'> & { readonly line: number })[];
}

/** Control characters other than tab, line feed and next line, which YAML forbids. */
const FORBIDDEN = /(?![\t\n\u0085])\p{Cc}/u;

/** What a file picks up on its way from a chart, a chat or a web page. */
const LIKELY_CAUSES: readonly (readonly [RegExp, string])[] = [
  [/^```/m, 'it has a Markdown code fence; remove the lines with ```'],
  [
    /^[ -]*\u00a0|^[ -]*\w[\w./-]*:\u00a0/m,
    'it has a no-break space, as text copied from a web page does; replace those with spaces',
  ],
  // A Go template action that is not inside quotes.
  [
    /^[^"'#\n]*\{\{/m,
    'if this is a Helm template, render it first: helm template CHART | kubectl ray validate -f -',
  ],
];

/** kubectl treats any object with `items` as a List, whatever its kind. */
function* objectsIn(field: Field): Generator<Field> {
  const items = field.get('items');
  if (Array.isArray(items.value)) {
    for (const item of items.items) yield* objectsIn(item);
  } else if (isMapping(field.value)) {
    yield field;
  }
}

function* manifestsIn(text: string, lines: LineCounter): Generator<Manifest> {
  const forbidden = text.search(FORBIDDEN);
  if (forbidden >= 0) {
    throw new ManifestError(
      'not text: it has a control character; save it as UTF-8',
      lineAt(text, forbidden),
    );
  }

  const builder = new ValueBuilder(text.length);
  const toLine = (offset: number) => lines.linePos(offset).line;
  for (const { role, tree, anchor } of splitIntoChunks(text, lines.addNewLine)) {
    const node = compose(tree, text);
    const { value, overwritten } = builder.build(node, anchor);
    if (role === 'document') builder.forgetAnchors();
    if (role === 'header' || !node) continue;

    for (const object of objectsIn(new Field(value))) {
      const base = object.path;
      yield {
        value: object.value,
        lineOf: (path) => toLine(builder.offsetOf(value, [...base, ...path]) ?? node.range[0]),
        overwritten: (base.length === 0 ? overwritten : []).map(({ path, by, offset }) => ({
          path,
          by,
          line: toLine(offset),
        })),
      };
    }
  }
}

/**
 * The objects in YAML or JSON, as kubectl reads them, one at a time.
 * @throws ManifestError at the first thing that cannot be read, after the objects before it.
 */
export function* parseManifests(source: string): Generator<Manifest> {
  const text = source.replaceAll(/\r\n?/g, '\n');
  const lines = new LineCounter();
  lines.addNewLine(0);
  try {
    yield* manifestsIn(text, lines);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    const { line } = lines.linePos(Math.min(error.offset, text.trimEnd().length));
    const soFar = text.slice(0, lines.lineStarts[line]);
    const advice = LIKELY_CAUSES.find(([pattern]) => pattern.test(soFar))?.[1];
    throw new ManifestError(advice ? `${error.message}; ${advice}` : error.message, line);
  }
}
