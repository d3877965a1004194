import type { Collection, ObjectAddress } from '../api.ts';
import { ApiError } from '../errors.ts';

type Query = Readonly<Record<string, string | undefined>>;

export function collectionPath(collection: Collection, query: Query = {}): string {
  const { type, namespace, labelSelector, fieldSelector } = collection;
  const root = type.apiVersion.includes('/') ? 'apis' : 'api';
  const scope = namespace ? `/namespaces/${segment('namespace', namespace)}` : '';
  return `/${root}/${type.apiVersion}${scope}/${type.plural}${queryString({ ...query, labelSelector, fieldSelector })}`;
}

export function objectPath({ type, namespace, name, subresource }: ObjectAddress, query: Query = {}): string {
  const suffix = subresource ? `/${subresource}` : '';
  return `${collectionPath({ type, namespace })}/${segment('name', name)}${suffix}${queryString(query)}`;
}

/** Escaping is not enough: the server unescapes a path before it splits it, so `a%2Fstatus` is a subresource. */
function segment(what: string, text: string): string {
  if (/^\.{0,2}$|[/%]/.test(text)) {
    throw new ApiError(`"${text}" cannot be a ${what} in Kubernetes; check the spelling`, 400, 'BadRequest');
  }
  return encodeURIComponent(text).replaceAll('%3A', ':');
}

function queryString(query: Query): string {
  const pairs = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  return pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : '';
}
