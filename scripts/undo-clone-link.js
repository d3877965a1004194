// Makes `npm install --global git+URL` work. To prepare a git package, npm runs `npm install` in a temporary
// clone, and lets it inherit `--global`. That links the clone into the place meant for the package; npm then
// unpacks through the link and deletes the clone, which leaves nothing. This puts a directory back there.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';

const { npm_config_global_prefix: prefix, npm_package_name: name, _PACOTE_NO_PREPARE_: nested } = process.env;
const root = realpathSync(new URL('..', import.meta.url));

// `prepare` runs twice: in the nested install, which still needs its link, and again just before packing.
if (prefix && name && !nested && basename(root).startsWith('git-clone')) {
  const destination = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (existsSync(destination) && realpathSync(destination) === root) {
    unlinkSync(destination);
    mkdirSync(destination);
  }
}
