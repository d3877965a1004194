import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { readConfigFile } from './files.ts';

/** What the kubelet gives to a program that runs in a Pod. */
export interface ServiceAccount {
  readonly server: string;
  readonly caFile: string | undefined;
  readonly tokenFile: string;
  readonly namespace: string | undefined;
}

/** client-node's `loadFromCluster` checks neither variable, and ignores `POD_NAMESPACE`. */
export function findServiceAccount(
  env: NodeJS.ProcessEnv,
  directory = '/var/run/secrets/kubernetes.io/serviceaccount',
): ServiceAccount | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port) return undefined;

  const [tokenFile, caFile, namespaceFile] = ['token', 'ca.crt', 'namespace']
    .map((name) => join(directory, name))
    .map((path) => (existsSync(path) ? path : undefined));
  if (!tokenFile) return undefined;

  const podNamespace = namespaceFile && readConfigFile('namespace file', namespaceFile).toString().trim();
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    caFile,
    tokenFile,
    namespace: env.POD_NAMESPACE || podNamespace || undefined,
  };
}
