/** What to make of a text that js-yaml refuses. Its own messages quote the text, and so could leak a password. */
import type { YAMLException } from 'js-yaml';
import { badKey, badMerge, type LoneDash, noAnchor, notClosed, YamlError } from './errors.ts';
import { columnOf, isQuote } from './text.ts';
import type { TreeBuilder } from './tree.ts';

const lineStartOf = (text: string, position: number): number => position - columnOf(text, position);

const beginsLine = (text: string, position: number): boolean =>
  text.slice(lineStartOf(text, position), position).trim() === '';

export const withNull = ({ offset }: LoneDash, text: string): string =>
  `${text.slice(0, offset)}- ~${text.slice(offset + 1)}`;

/** The text in standard YAML, on the same lines, if it was refused for something that kubectl accepts. */
export function mend(
  { reason, mark: { position } }: YAMLException,
  text: string,
  { opened, lastScalar }: TreeBuilder,
): string | undefined {
  const [before, rest] = [text.slice(0, position), text.slice(position)];
  if (reason === 'unknown escape sequence' && rest.startsWith("'")) {
    const quoted = `\\${rest}`;
    const end = quoted.replaceAll(/\\./g, '__').indexOf('"');
    const unescaped = quoted.slice(0, end).replaceAll(/\\./g, (escape) => (escape === "\\'" ? "'" : escape));
    return before.slice(0, -1) + unescaped + quoted.slice(end);
  }
  if (reason === 'a line break is expected' && rest.startsWith('#')) return `${before} ${rest}`;
  if (reason.startsWith('missed comma') && /^-[,\]}]/.test(rest)) return `${before}'-'${rest.slice(1)}`;
  const bracket = opened.at(-1);
  if (!reason.startsWith('missed comma') || !bracket || !lastScalar || !beginsLine(text, position))
    return undefined;
  // JSON lets a colon begin a line.
  if (rest.startsWith(':') && isQuote(text[lastScalar.start]) && !lastScalar.followsKey)
    return `${before.slice(0, lastScalar.end)}:${before.slice(lastScalar.end)}${rest.slice(1)}`;
  // Between brackets, Go lets a value without quotes go on at any indentation.
  const missing = columnOf(text, bracket.content) - columnOf(text, position);
  return missing > 0 && !isQuote(text[lastScalar.start]) ? before + ' '.repeat(missing) + rest : undefined;
}

const REASONS: readonly (readonly [RegExp, string])[] = [
  [/escape|hexadecimal/, 'a backslash in double quotes begins no known escape'],
  [/^tab/, 'a tab is used for indentation'],
  [/^missed comma/, 'a comma or a closing bracket is missing'],
  [/^can not read|whitespace character is expected/, 'a colon is missing, or the indentation is wrong'],
];

function reasonOf({ reason, mark: { position } }: YAMLException, text: string): string {
  const character = text[position] ?? '';
  const previous = text.slice(lineStartOf(text, position), position).trimEnd().slice(-1);
  if (/[@`%]/.test(character) && '-:,[{'.includes(previous))
    return 'a value that begins with @, ` or % needs quotes';
  const known = REASONS.find(([pattern]) => pattern.test(reason))?.[1];
  if (known) return known;
  if (/^ *\t/.test(text.slice(lineStartOf(text, position)))) return 'a tab is used for indentation';
  if (character === ':') return 'the indentation is wrong, or a value with ": " needs quotes';
  return beginsLine(text, position) && !/[\]}]/.test(character)
    ? 'the indentation is wrong, or a bracket is not closed'
    : 'unexpected text';
}

/** An unclosed quote or bracket is reported where it opens. */
export function explain(
  error: YAMLException,
  text: string,
  { opened, lastScalar }: TreeBuilder,
  firstLine: number,
): YamlError {
  const { reason, mark } = error;
  const line = firstLine + mark.line;
  const innermost = opened.at(-1)?.line ?? line;

  if (reason.startsWith('unidentified alias')) return noAnchor(line);
  if (reason.startsWith('cannot merge')) return badMerge(line);
  if (reason.startsWith('incomplete explicit') || reason.includes('keys')) return badKey(line);
  if (reason.endsWith('quoted scalar')) return notClosed('quote', innermost);
  if (reason.endsWith('flow collection')) return notClosed('bracket', innermost);
  if (reason.startsWith('missed comma') && !isClosedLater(text, mark.position))
    return notClosed('bracket', innermost);
  // A key without its colon runs on to the next colon.
  if (lastScalar && lastScalar.line < line && lastScalar.end === mark.position && text[mark.position] === ':')
    return new YamlError('syntax', 'a colon is missing, or the indentation is wrong', lastScalar.line);
  return new YamlError('syntax', reasonOf(error, text), line);
}

/** Whether the rest of the text closes a bracket that it does not open. */
function isClosedLater(text: string, position: number): boolean {
  let depth = 0;
  for (const [bracket] of text.slice(position).matchAll(/[[\]{}]/g)) {
    depth += bracket === '[' || bracket === '{' ? 1 : -1;
    if (depth < 0) return true;
  }
  return false;
}
