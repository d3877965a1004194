import { existsSync } from 'node:fs';
import tls from 'node:tls';
import { readConfigFile } from './files.ts';

/** Debian and Alpine, Red Hat, SUSE. */
const BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
];

/** In Bun, and in Node from 22.15. Only it can read the stores of macOS and Windows. */
const { getCACertificates } = tls as { getCACertificates?: (store: 'default' | 'system') => string[] };

/**
 * Whom kubectl trusts when the kubeconfig names no authority: the system's list, where a company's own is
 * installed. Node would go by the public list that is built into it.
 */
export function systemAuthorities(env: NodeJS.ProcessEnv): Buffer[] | undefined {
  const bundle = [env.SSL_CERT_FILE, ...BUNDLES].find((path) => path && existsSync(path));
  if (bundle) return [readConfigFile('certificate bundle', bundle)];
  if (!getCACertificates) return undefined;
  return [...getCACertificates('default'), ...getCACertificates('system')].map((pem) => Buffer.from(pem));
}
