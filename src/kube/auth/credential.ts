/** Chooses among a user entry's credentials in client-go's order. client-node then puts them on the wire. */
import { existsSync } from 'node:fs';
import type { User } from '@kubernetes/client-node';
import { UserError } from '../../util/errors.ts';
import { readConfigFile, readPemData } from '../config/files.ts';
import type { ExecEntry, UserEntry } from '../config/schema.ts';

export interface Credential extends Pick<User, 'token' | 'username' | 'password' | 'certData' | 'keyData'> {
  /** In milliseconds since the epoch. */
  readonly expiresAt: number;
}

/** The kubelet rotates a projected token long before it expires, so rereading this often is enough. */
const REREAD_FILES_MS = 60_000;

export async function loadCredential(
  user: UserEntry,
  runPlugin: (exec: ExecEntry) => Promise<Credential>,
): Promise<Credential> {
  let credential = readStaticCredential(user);
  // client-node would run the plugin even beside a static credential; client-go does not.
  if (user.exec && !credential.token && !credential.username && !credential.certData) {
    credential = await runPlugin(user.exec);
  }
  // The runtime's own error for an invalid header would quote the token.
  if (/[^\t\x20-\x7e]/.test(credential.token ?? '')) {
    throw new UserError(
      'the token holds a line break or another character that cannot be sent; copy it again',
    );
  }
  return credential;
}

function readStaticCredential(user: UserEntry): Credential {
  const { username, password = '', 'auth-provider': provider } = user;
  const certData = readPemData(
    'client certificate',
    user['client-certificate'],
    user['client-certificate-data'],
  );
  const keyData = certData && readPemData('client key', user['client-key'], user['client-key-data']);
  // client-node ignores `tokenFile`. In kubectl it wins over a token, even one from --token.
  let token = user.tokenFile ? readTokenFile(user.tokenFile, user.token) : user.token;
  if (provider && !username) token ||= readOidcToken(provider);
  return { token, username, password, certData, keyData, expiresAt: Date.now() + REREAD_FILES_MS };
}

function readTokenFile(path: string, fallback: string | undefined): string {
  if (fallback && !existsSync(path)) return fallback;
  const token = readConfigFile('token file', path).toString().trim() || fallback;
  if (token) return token;
  throw new UserError(`the token file ${path} is empty; log in again`);
}

/**
 * Refreshing is left to kubectl. client-node would keep the rotated refresh token only in memory, which
 * logs the user out.
 */
function readOidcToken({ name, config }: NonNullable<UserEntry['auth-provider']>): string {
  if (name !== 'oidc') {
    throw new UserError(`kubectl has no auth-provider "${name}" any more; use your provider's exec plugin`);
  }
  const token = config?.['id-token'];
  if (typeof token === 'string' && Date.now() < jwtExpiresAt(token)) return token;
  throw new UserError(
    'the OIDC id-token in the kubeconfig has expired; refresh it with: kubectl auth whoami',
  );
}

function jwtExpiresAt(jwt: string): number {
  try {
    const claims = Buffer.from(jwt.split('.')[1] ?? '', 'base64url').toString();
    return (JSON.parse(claims) as { exp: number }).exp * 1000;
  } catch {
    return 0;
  }
}
