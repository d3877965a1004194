/** The credential plugin policy of kuberc, by which a user limits what a kubeconfig may run. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../util/errors.ts';
import { findExecutables } from '../util/search-path.ts';
import { isMapping } from '../util/values.ts';
import { readYamlFile } from './files.ts';
import { kubeDirectory } from './kubeconfig.ts';

/** Throws unless kubectl would run `command`. `flag` is `--kuberc`. */
export function checkLoginPolicy(command: string, flag: string | undefined, env: NodeJS.ProcessEnv): void {
  if (env.KUBERC === 'off' || env.KUBECTL_KUBERC === 'false') return;
  const explicit = flag || env.KUBERC;
  const path = explicit || join(kubeDirectory(env), 'kuberc');
  if (!explicit && !existsSync(path)) return;

  const preferences = readYamlFile('kuberc', path)
    .filter(isMapping)
    .find(({ kind }) => kind === 'Preference');
  const policy = preferences?.credentialPluginPolicy || undefined;
  const allowlist = preferences?.credentialPluginAllowlist;
  if ((policy === undefined || policy === 'AllowAll') && allowlist == null) return;

  const locate = (name: string) => findExecutables(name, env)[0] ?? name;
  const allowed =
    policy === 'Allowlist' &&
    Array.isArray(allowlist) &&
    allowlist
      .filter(isMapping)
      .map((entry) => entry.command ?? entry.name)
      .some((name) => typeof name === 'string' && locate(name) === locate(command));
  if (allowed) return;
  throw new UserError(
    `${path} does not allow the login command ${command}; if you trust it, list it in credentialPluginAllowlist under the policy Allowlist`,
  );
}
