/**
 * Builds the Krew archives and their manifest.
 *
 *   --platform OS/ARCH   only this one, or `host`; can be repeated
 *   --url URL            the folder that the archives will be downloaded from
 *   --out DIR            for the archives, instead of release/
 *   --manifest FILE      instead of plugin.yaml
 */
import { createHash } from 'node:crypto';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { createGzip } from 'node:zlib';
import { pack } from 'tar-stream';
import { EXECUTABLE, PLATFORM } from '../src/util/program.ts';
import { bundle, ROOT } from './bundle.ts';
import { type Archive, krewManifest } from './krew-manifest.ts';
import { bundleNotices, NOTICES_FILE, runtimeNotice } from './notices.ts';
import { asPlatform, compile, executableName, type Platform, PLATFORMS } from './standalone.ts';

const { values: options } = parseArgs({
  options: {
    platform: { type: 'string', multiple: true, default: PLATFORMS },
    url: { type: 'string' },
    out: { type: 'string', default: join(ROOT, 'release') },
    manifest: { type: 'string', default: join(ROOT, 'plugin.yaml') },
  },
});
const platforms = new Set(options.platform.map((name) => asPlatform(name === 'host' ? PLATFORM : name)));
const { code, metafile } = await bundle();

async function buildExecutable(platform: Platform): Promise<Buffer> {
  const scratch = await mkdtemp(join(tmpdir(), 'kubectl-ray-package-'));
  try {
    return await readFile(await compile(code, platform, scratch));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function buildArchive(platform: Platform): Promise<Archive> {
  const tar = pack();
  // No clock and no owner, so that the same sources give the same checksum.
  const add = (name: string, mode: number, content: Buffer | string) =>
    tar.entry({ name, mode, mtime: new Date(0) }, content);
  add(executableName(platform), 0o755, await buildExecutable(platform));
  add('LICENSE', 0o644, await readFile(join(ROOT, 'LICENSE')));
  add(NOTICES_FILE, 0o644, bundleNotices(metafile) + runtimeNotice());
  tar.finalize();

  const name = `${EXECUTABLE}_${platform.replace('/', '_')}.tar.gz`;
  const content = await buffer(tar.pipe(createGzip({ level: 9, chunkSize: 1024 * 1024 })));
  await writeFile(join(options.out, name), content);
  console.log(`${join(options.out, name)} (${(content.length / 1e6).toFixed(1)} MB)`);
  return { platform, name, sha256: createHash('sha256').update(content).digest('hex') };
}

await mkdir(options.out, { recursive: true });
const archives: Archive[] = [];
for (const platform of platforms) archives.push(await buildArchive(platform));
await writeFile(options.manifest, krewManifest(archives, options.url));
console.log(options.manifest);
