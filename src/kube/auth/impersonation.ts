import { UserError } from '../../util/errors.ts';
import type { UserEntry } from '../config/schema.ts';

/** client-node sends only the user's name, which without the groups, UID and extras is another identity. */
export function impersonationHeaders(user: UserEntry): Record<string, string[]> {
  const headers: Record<string, string[]> = {};
  const add = (name: string, values: string[] = []) => {
    if (values.length > 0) headers[`impersonate-${name}`] = values.map(encodeValue);
  };
  if (user.as) add('user', [user.as]);
  if (user['as-uid']) add('uid', [user['as-uid']]);
  add('group', user['as-groups']);
  for (const [key, values] of Object.entries(user['as-user-extra'] ?? {})) {
    add(
      `extra-${encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29').toLowerCase()}`,
      values,
    );
  }
  return headers;
}

/** The runtime writes a header as Latin-1, and the server reads it as UTF-8. */
function encodeValue(text: string): string {
  if (/\p{Cc}/u.test(text)) throw new UserError('a name to impersonate holds a control character; remove it');
  return Buffer.from(text).toString('latin1');
}
