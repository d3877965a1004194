/** Who the requests are from: a user entry's credentials, in client-go's order, and whom it impersonates. */
import { existsSync } from 'node:fs';
import { UserError } from '../util/errors.ts';
import { isMapping } from '../util/values.ts';
import type { ClientCertificate, Credential } from './credential.ts';
import type { Destination } from './destination.ts';
import { readConfigFile } from './files.ts';
import type { ExecEntry } from './kubeconfig-schema.ts';

type User = Destination['user'];

/** The kubelet rotates a projected token well before it expires. */
const REREAD_FILES_AFTER = 60_000;

export async function fetchCredential(
  user: User,
  login: (exec: ExecEntry) => Promise<Credential>,
): Promise<Credential> {
  const certificate = readCertificate(user);
  const authorization = readAuthorization(user);
  const credential =
    user.exec && !certificate && !authorization
      ? await login(user.exec)
      : { authorization, certificate, expiresAt: Date.now() + REREAD_FILES_AFTER };

  // The runtime's own complaint about such a header would quote it.
  if (/[^\t\x20-\x7e]/.test(credential.authorization ?? '')) {
    throw new UserError(
      'the token holds a line break or another character that cannot be sent; copy it again',
    );
  }
  return credential;
}

export function impersonationHeaders(impersonation: Destination['impersonation']): Record<string, string[]> {
  const { as: user, 'as-uid': uid, 'as-groups': groups, 'as-user-extra': extra = {} } = impersonation;
  const headers: [string, readonly string[] | undefined][] = [
    ['impersonate-user', user ? [user] : undefined],
    ['impersonate-uid', uid ? [uid] : undefined],
    ['impersonate-group', groups],
    ...Object.entries(extra).map(([key, values]): [string, readonly string[]] => [
      `impersonate-extra-${encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29').toLowerCase()}`,
      values,
    ]),
  ];
  return Object.fromEntries(
    headers.flatMap(([name, values]) => (values?.length ? [[name, values.map(headerValue)]] : [])),
  );
}

/** Headers are written a byte a character, and the server reads them as UTF-8. */
function headerValue(text: string): string {
  if (/\p{Cc}/u.test(text)) throw new UserError('a name to impersonate holds a control character; remove it');
  return Buffer.from(text).toString('latin1');
}

/** A kubeconfig gives PEM as a file or as base64. */
export function readPem(
  what: string,
  file: string | undefined,
  data: string | undefined,
): Buffer | undefined {
  if (file) return readConfigFile(what, file);
  return data ? Buffer.from(data, 'base64') : undefined;
}

function readCertificate(user: User): ClientCertificate | undefined {
  const cert = readPem('client certificate', user.certFile, user.certData);
  const key = cert && readPem('client key', user.keyFile, user.keyData);
  return cert && key && { cert: cert.toString(), key: key.toString() };
}

function readAuthorization(user: User): string | undefined {
  // The file wins over a token, even one from --token: that is whom kubectl acts as.
  const token = user.tokenFile ? readTokenFile(user.tokenFile, user.token) : user.token;
  if (token) return `Bearer ${token}`;
  if (user.username)
    return `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  return user.authProvider ? `Bearer ${readProviderToken(user.authProvider)}` : undefined;
}

function readTokenFile(path: string, fallback: string | undefined): string {
  if (fallback && !existsSync(path)) return fallback;
  const token = readConfigFile('token file', path).toString().trim() || fallback;
  if (token) return token;
  throw new UserError(`the token file ${path} is empty; log in again`);
}

/** Refreshing is left to kubectl: it rotates the refresh token, which only kubectl can store safely. */
function readProviderToken({ name, config }: { name?: unknown; config?: unknown }): string {
  if (name !== 'oidc') {
    throw new UserError(
      `kubectl has no auth-provider "${String(name)}" any more; use your provider's exec plugin`,
    );
  }
  const token = isMapping(config) ? config['id-token'] : undefined;
  if (typeof token === 'string' && Date.now() < expiryOf(token)) return token;
  throw new UserError(
    'the OIDC id-token in the kubeconfig has expired; refresh it with: kubectl auth whoami',
  );
}

function expiryOf(jwt: string): number {
  try {
    const claims = JSON.parse(Buffer.from(jwt.split('.')[1] ?? '', 'base64url').toString()) as {
      exp: number;
    };
    return claims.exp * 1000;
  } catch {
    return 0;
  }
}
