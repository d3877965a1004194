import { relative, sep } from 'node:path';
import { Minimatch } from 'minimatch';

const fromHere = (path: string): string => relative('.', path).split(sep).join('/');

/** A pattern without a slash matches a name at any depth, and any other a path. A folder goes with all that is in it. */
export function excluding(globs: readonly string[]): (path: string) => boolean {
  const patterns = globs.map((glob) => {
    const isAnchored = /\/./.test(glob);
    const text = isAnchored ? fromHere(glob) : glob.replace(/\/$/, '');
    return { isAnchored, matcher: new Minimatch(text, { dot: true, nonegate: true, nocomment: true }) };
  });
  return (path) => {
    const parts = fromHere(path).split('/');
    return parts.some((part, index) =>
      patterns.some(({ isAnchored, matcher }) =>
        matcher.match(isAnchored ? parts.slice(0, index + 1).join('/') : part),
      ),
    );
  };
}
