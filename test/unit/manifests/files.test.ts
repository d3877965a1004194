import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { findSources } from '../../../src/manifests/files.ts';

let root: string;
beforeEach(() => void (root = mkdtempSync(join(tmpdir(), 'manifests-'))));
afterEach(() => rmSync(root, { recursive: true }));

function write(name: string, content: string | Buffer = name): string {
  const path = join(root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** The text of each source, or why it has none. */
async function read(args: string[], recursive = false, stdin: Iterable<Buffer> = []): Promise<string[]> {
  const texts: string[] = [];
  for await (const source of findSources(args, { recursive, stdin: () => Readable.from(stdin) })) {
    texts.push(await source.read().catch((error: Error) => `! ${error.message}`));
  }
  return texts;
}

test('takes the manifests of a folder in order, and those below it on request', async () => {
  for (const name of ['b.yml', 'a.yaml', 'c.JSON', 'README.md', 'd.yaml.bak', 'sub.yaml/e.yaml']) write(name);
  expect(await read([root])).toEqual(['a.yaml', 'b.yml', 'c.JSON']);
  expect(await read([root], true)).toEqual(['a.yaml', 'b.yml', 'c.JSON', 'sub.yaml/e.yaml']);
});

test('reads a named file whatever its name, and each file once', async () => {
  const [plain, yaml] = [write('job'), write('a.yaml')];
  expect(await read([plain, yaml, root, '-', '-'], false, [Buffer.from('piped')])).toEqual([
    'job',
    'a.yaml',
    'piped',
  ]);
});

test('follows links to files, but neither links to folders nor pipes', async () => {
  symlinkSync(write('sub/a.yaml'), join(root, 'link.yaml'));
  symlinkSync(root, join(root, 'sub', 'up'));
  symlinkSync(root, join(root, 'up.yaml'));
  execFileSync('mkfifo', [join(root, 'pipe.yaml')]);
  expect(await read([root], true)).toEqual(['sub/a.yaml', 'sub/a.yaml']);
});

test('says why a source cannot be read, and goes on', async () => {
  symlinkSync('loop.yaml', join(root, 'loop.yaml'));
  write('z.yaml');
  expect(await read([join(root, 'gone'), 'https://example.com/job.yaml', root])).toEqual([
    '! no such file or directory',
    '! not fetched; download it, or pipe it to -f -',
    '! too many symbolic links encountered',
    'z.yaml',
  ]);
});

test('decodes UTF-8 and UTF-16 by their byte-order marks', async () => {
  const text = 'name: caf\u00e9\r\n';
  const little = Buffer.from(`\ufeff${text}`, 'utf16le');
  const encodings = [Buffer.from(text), Buffer.from(`\ufeff${text}`), little, Buffer.from(little).swap16()];
  expect(await read(encodings.map((bytes, index) => write(`${index}`, bytes)))).toEqual(Array(4).fill(text));
});

test('refuses more than 64 MiB, from a file or from a pipe without end', async () => {
  const path = write('huge.yaml');
  truncateSync(path, 64 * 2 ** 20 + 1);
  const chunk = Buffer.alloc(2 ** 20);
  const endless = { [Symbol.iterator]: () => ({ next: () => ({ value: chunk }) }) };
  expect(await read([path, '-'], false, endless)).toEqual(Array(2).fill('! larger than 64 MiB; split it'));
});
