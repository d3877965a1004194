/** The fields of a kubeconfig that kubectl reads, spelled as in the file. client-node drops several of them. */
import { basename, resolve } from 'node:path';
import * as v from 'valibot';
import { isMapping, type Mapping } from '../../util/values.ts';

const text = v.string();
/** valibot's own `object` and `record` would accept a list. */
const mapping = v.custom<Mapping>(isMapping);

/** A mapping as Go decodes it into a struct: every field is optional, and null means absent. */
export function struct<Fields extends v.ObjectEntries>(fields: Fields) {
  const dropNulls = (input: Mapping) =>
    Object.fromEntries(Object.entries(input).filter(([, value]) => value !== null));
  return v.pipe(mapping, v.transform(dropNulls), v.partial(v.object(fields)));
}

/** Relative paths come out resolved against `directory`, which is the one that holds the file. */
export function kubeconfigSchema(directory: string) {
  const toAbsolute = (file: string) => file && resolve(directory, file);
  const path = v.pipe(text, v.transform(toAbsolute));
  // A bare command is looked up on PATH instead.
  const resolveCommand = (name: string) => (basename(name) === name ? name : toAbsolute(name));

  const cluster = struct({
    server: text,
    'tls-server-name': text,
    'insecure-skip-tls-verify': v.boolean(),
    'certificate-authority': path,
    'certificate-authority-data': text,
    'proxy-url': text,
    'disable-compression': v.boolean(),
    extensions: v.array(struct({ name: text, extension: v.unknown() })),
  });
  const user = struct({
    'client-certificate': path,
    'client-certificate-data': text,
    'client-key': path,
    'client-key-data': text,
    token: text,
    tokenFile: path,
    username: text,
    password: text,
    as: text,
    'as-uid': text,
    'as-groups': v.array(text),
    'as-user-extra': v.pipe(mapping, v.record(text, v.array(text))),
    'auth-provider': struct({ name: text, config: mapping }),
    exec: struct({
      apiVersion: text,
      command: v.pipe(text, v.transform(resolveCommand)),
      args: v.array(text),
      env: v.array(struct({ name: text, value: text })),
      installHint: text,
      provideClusterInfo: v.boolean(),
      interactiveMode: text,
    }),
  });
  return struct({
    kind: text,
    'current-context': text,
    clusters: v.array(struct({ name: text, cluster })),
    users: v.array(struct({ name: text, user })),
    contexts: v.array(
      struct({ name: text, context: struct({ cluster: text, user: text, namespace: text }) }),
    ),
  });
}

type KubeconfigFile = Required<v.InferOutput<ReturnType<typeof kubeconfigSchema>>>;
export type ClusterEntry = NonNullable<KubeconfigFile['clusters'][number]['cluster']>;
export type UserEntry = NonNullable<KubeconfigFile['users'][number]['user']>;
export type ContextEntry = NonNullable<KubeconfigFile['contexts'][number]['context']>;
export type ExecEntry = NonNullable<UserEntry['exec']>;
