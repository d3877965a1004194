import { setImmediate } from 'node:timers/promises';
import { isMapping } from '../util/values.ts';
import type { Path } from '../validate/field.ts';
import { YamlError } from '../validate/yaml/errors.ts';
import {
  entriesOf,
  lineOf,
  type OverwrittenKey,
  overwrittenIn,
  type YamlNode,
} from '../validate/yaml/nodes.ts';
import { readDocument } from '../validate/yaml/read.ts';
import { documentsIn, linesIn, startOfLine, withLineFeeds } from '../validate/yaml/text.ts';
import { aliasBudgetFor } from '../validate/yaml/tree.ts';
import { ManifestError } from './errors.ts';
import { jsonObjectsIn } from './json-stream.ts';

/** One object of any kind: a document, or an item of a List. */
export interface Manifest {
  readonly value: unknown;
  /** The line of a key, or of its nearest ancestor if it is missing. */
  readonly lineOf: (path: Path) => number;
  readonly overwritten: readonly OverwrittenKey[];
}

/** How often the event loop gets a turn, in which Ctrl-C is handled. */
const TURN_MS = 50;

/** Lets a `List` have something that is not standard YAML in each of its items, at the cost of a few seconds. */
const SPARE_CHARACTERS = 16 * 2 ** 20;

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
function* manifestsIn(node: YamlNode): Generator<Manifest> {
  const { value } = node;
  if (!isMapping(value)) return;
  const items = Array.isArray(value.items) && entriesOf(node).get('items')?.node;
  if (items) for (const item of entriesOf(items).values()) yield* item.node ? manifestsIn(item.node) : [];
  else yield { value, lineOf: (path) => lineOf(node, path), overwritten: [...overwrittenIn(node)] };
}

function withAdvice({ message, line }: YamlError, text: string): ManifestError {
  const at = Math.min(line, 1 + linesIn(text.trimEnd()));
  const soFar = text.slice(0, startOfLine(text, at + 1));
  const advice = LIKELY_CAUSES.find(([pattern]) => pattern.test(soFar))?.[1];
  return new ManifestError(advice ? `${message}; ${advice}` : message, at);
}

/**
 * Gives the objects in YAML or JSON, as kubectl reads them, one at a time.
 * @throws ManifestError at the first thing that cannot be read, after the objects before it.
 */
export async function parseManifests(source: string, take: (manifest: Manifest) => void): Promise<void> {
  // Files that were joined with `cat` keep their byte order marks.
  const text = withLineFeeds(source).replaceAll(/^\ufeff+/gm, '');
  const forbidden = text.search(FORBIDDEN);
  if (forbidden >= 0) {
    const line = 1 + linesIn(text.slice(0, forbidden));
    throw new ManifestError('not text: it has a control character; save it as UTF-8', line);
  }

  const onNode = (node: YamlNode): void => {
    for (const manifest of manifestsIn(node)) take(manifest);
  };
  const budget = aliasBudgetFor(text);
  const spare = { characters: SPARE_CHARACTERS };
  let firstLine = 1;
  let lastTurn = Date.now();
  try {
    for (const document of documentsIn(text)) {
      for (const part of jsonObjectsIn(document)) {
        for (const root of readDocument(part, { firstLine, budget, spare, onItem: onNode })) onNode(root);
        firstLine += linesIn(part);
        if (Date.now() - lastTurn > TURN_MS) lastTurn = await setImmediate(Date.now());
      }
    }
  } catch (error) {
    throw error instanceof YamlError ? withAdvice(error, text) : error;
  }
}
