/** Working with plain JSON values. */

export type Mapping = Readonly<Record<string, unknown>>;

export function isMapping(value: unknown): value is Mapping {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Go's `strconv.ParseBool`. */
export function parseBoolean(text: string): boolean | undefined {
  if (/^([1tT]|true|True|TRUE)$/.test(text)) return true;
  return /^([0fF]|false|False|FALSE)$/.test(text) ? false : undefined;
}

/** The listed fields, where the object has them. */
export function pick<T extends object, K extends keyof T>(fields: T, keys: readonly K[]): Pick<T, K> {
  const picked = {} as Pick<T, K>;
  for (const key of keys) if (fields[key] !== undefined) picked[key] = fields[key];
  return picked;
}

export const omit = <T extends object>(fields: T, keys: readonly string[]): T =>
  Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key))) as T;

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);
