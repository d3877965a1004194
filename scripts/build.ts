import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bundle, ROOT } from './bundle.ts';
import { bundleNotices, NOTICES_FILE } from './notices.ts';

const dist = join(ROOT, 'dist');

/** A test run may be starting the program at this moment, and must not meet half a file. */
function writeAtomically(name: string, content: string): void {
  const draft = join(dist, `.${name}.${process.pid}`);
  writeFileSync(draft, content);
  renameSync(draft, join(dist, name));
}

const { code, metafile } = await bundle();
mkdirSync(dist, { recursive: true });
writeAtomically('kubectl-ray.cjs', code);
writeAtomically(NOTICES_FILE, bundleNotices(metafile));
