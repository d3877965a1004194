/** The fields of a kubeconfig that kubectl reads, as they are spelled in the file. */
import { isMapping, type Mapping } from '../util/values.ts';

type Check<T> = (value: unknown) => value is T;
type Schema = Readonly<Record<string, Check<unknown>>>;
type Fields<S extends Schema> = { readonly [K in keyof S]?: S[K] extends Check<infer T> ? T : never };

const text = (value: unknown): value is string => typeof value === 'string';
const flag = (value: unknown): value is boolean => typeof value === 'boolean';
const present = (value: unknown): value is unknown => value !== undefined;
const listOf =
  <T>(item: Check<T>) =>
  (value: unknown): value is readonly T[] =>
    Array.isArray(value) && value.every(item);
const mapOf =
  <T>(item: Check<T>) =>
  (value: unknown): value is Readonly<Record<string, T>> =>
    isMapping(value) && Object.values(value).every(item);
const shaped =
  <S extends Schema>(schema: S) =>
  (value: unknown): value is Fields<S> =>
    isMapping(value) &&
    Object.entries(schema).every(([key, check]) => value[key] == null || check(value[key]));

export const FILE = {
  kind: text,
  'current-context': text,
  clusters: listOf(shaped({ name: text, cluster: isMapping })),
  users: listOf(shaped({ name: text, user: isMapping })),
  contexts: listOf(shaped({ name: text, context: isMapping })),
};

export const CLUSTER = {
  server: text,
  'tls-server-name': text,
  'insecure-skip-tls-verify': flag,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'proxy-url': text,
  'disable-compression': flag,
  extensions: listOf(shaped({ name: text, extension: present })),
};

const EXEC = {
  apiVersion: text,
  command: text,
  args: listOf(text),
  env: listOf(shaped({ name: text, value: text })),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: text,
};

export const USER = {
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': listOf(text),
  'as-user-extra': mapOf(listOf(text)),
  'auth-provider': shaped({ name: text, config: isMapping }),
  exec: shaped(EXEC),
};

export const CONTEXT = { cluster: text, user: text, namespace: text };

export type ClusterEntry = Fields<typeof CLUSTER>;
export type UserEntry = Fields<typeof USER>;
export type ContextEntry = Fields<typeof CONTEXT>;
export type ExecEntry = Fields<typeof EXEC>;

/** The known fields of `source` that are set. `reject` is called with one that has the wrong type. */
export function readFields<S extends Schema>(
  schema: S,
  source: Mapping,
  reject: (key: string) => never,
): Fields<S> {
  const known = Object.entries(schema)
    .filter(([key]) => source[key] != null)
    .map(([key, check]) => [key, check(source[key]) ? source[key] : reject(key)]);
  return withoutUnset(Object.fromEntries(known) as Fields<S>);
}

/** To Go, an empty string, an empty list and `false` all mean "not set". */
export function withoutUnset<T extends object>(fields: T): Partial<T> {
  const set = Object.entries(fields).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value));
  return Object.fromEntries(set) as Partial<T>;
}
