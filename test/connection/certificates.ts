import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

export interface KeyPair {
  certFile: string;
  keyFile: string;
  cert: string;
  key: string;
}

/** A self-signed certificate, which can be its own authority. `names` are such as `IP:127.0.0.1`. */
export function selfSigned(directory: string, commonName: string, ...names: string[]): KeyPair {
  const [certFile, keyFile] = [join(directory, `${commonName}.crt`), join(directory, `${commonName}.key`)];
  const request = [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-nodes',
    '-days',
    '2',
    '-subj',
    `/CN=${commonName}`,
  ];
  const extension = names.length > 0 ? ['-addext', `subjectAltName=${names.join(',')}`] : [];
  execFileSync('openssl', [...request, ...extension, '-out', certFile, '-keyout', keyFile], {
    stdio: 'pipe',
  });
  return { certFile, keyFile, cert: readFileSync(certFile, 'utf8'), key: readFileSync(keyFile, 'utf8') };
}
