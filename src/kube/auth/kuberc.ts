/** kuberc's credential plugin policy, which limits what a kubeconfig may run. client-node ignores it. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../util/errors.ts';
import { findExecutables } from '../../util/search-path.ts';
import { isMapping } from '../../util/values.ts';
import { InvalidYamlError, readYamlFile } from '../config/files.ts';
import { kubeDirectory } from '../config/kubeconfig.ts';

/** As in kubectl, a malformed kuberc stops the command only if it was asked for by name. */
function readKuberc(path: string, isExplicit: boolean, warn: (text: string) => void): unknown[] {
  try {
    return readYamlFile('kuberc', path);
  } catch (error) {
    if (isExplicit || !(error instanceof InvalidYamlError)) throw error;
    warn(`${error.message}, since until then its credential plugin policy does not apply`);
    return [];
  }
}

/** Throws unless kubectl would run `command`. `flag` is `--kuberc`. */
export function checkPluginPolicy(
  command: string,
  flag: string | undefined,
  env: NodeJS.ProcessEnv,
  warn: (text: string) => void,
): void {
  if (env.KUBERC === 'off' || env.KUBECTL_KUBERC === 'false') return;
  const explicit = flag || env.KUBERC;
  const path = explicit || join(kubeDirectory(env), 'kuberc');
  if (!explicit && !existsSync(path)) return;

  const preferences = readKuberc(path, Boolean(explicit), warn)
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
