import { existsSync } from 'node:fs';
import tls from 'node:tls';
import { readPemData } from './files.ts';

/** Debian and Alpine, Red Hat, SUSE. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
];

/** Exists in Bun, and in Node from 22.15. It is the only way to read the stores of macOS and Windows. */
const { getCACertificates } = tls as { getCACertificates?: (store: 'default' | 'system') => string[] };

/**
 * The authorities that kubectl trusts when the kubeconfig names none, in base64: the system's list, where a
 * company installs its own. client-node would leave it to the public list that is built into the runtime.
 */
export function readSystemCaData(env: NodeJS.ProcessEnv): string | undefined {
  const bundle = [env.SSL_CERT_FILE, ...BUNDLES].find((path) => path && existsSync(path));
  if (bundle) return readPemData('certificate bundle', bundle, undefined);
  if (!getCACertificates) return undefined;
  return btoa([...getCACertificates('default'), ...getCACertificates('system')].join('\n'));
}
