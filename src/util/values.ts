/** Reading values whose type is not known yet. */

export type Mapping = Readonly<Record<string, unknown>>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Go's `strconv.ParseBool`. */
export function parseBoolean(text: string): boolean | undefined {
  if (/^([1tT]|true|True|TRUE)$/.test(text)) return true;
  return /^([0fF]|false|False|FALSE)$/.test(text) ? false : undefined;
}
