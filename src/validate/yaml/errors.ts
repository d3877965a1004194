/** Why a text cannot be read. No message quotes the text, which may hold passwords. */

export type Fault = 'syntax' | 'alias' | 'key' | 'merge' | 'limit';

export class YamlError extends Error {
  constructor(
    readonly fault: Fault,
    readonly reason: string,
    readonly line: number,
  ) {
    super(fault === 'syntax' ? `not valid YAML: ${reason}` : reason);
  }
}

/** A lone dash ends a nested list. js-yaml would take the outer list's next item for one more of the inner. */
export class LoneDash extends Error {
  constructor(readonly offset: number) {
    super();
  }
}

export const noAnchor = (line: number): YamlError =>
  new YamlError('alias', 'an alias has no anchor before it; a value that begins with * needs quotes', line);

export const badKey = (line: number): YamlError =>
  new YamlError('key', 'a key is empty, a list or a map', line);

export const notClosed = (opener: 'quote' | 'bracket', line: number): YamlError =>
  new YamlError('syntax', `a ${opener} on this line is not closed`, line);

export const badMerge = (line: number): YamlError =>
  new YamlError('merge', '<< takes a map or a list of maps', line);
