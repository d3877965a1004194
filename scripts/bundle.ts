import { fileURLToPath } from 'node:url';
import { build, type Metafile } from 'esbuild';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

export interface Bundle {
  readonly code: string;
  /** What went into it. */
  readonly metafile: Metafile;
}

/** The whole program as one CommonJS file. A module behind `import()` runs only when it is asked for. */
export async function bundle(): Promise<Bundle> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ['src/main.ts'],
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    // oclif asks for these only to run commands from source.
    external: ['typescript', 'ts-node'],
    // Nothing is read from beside the bundle, and Bun would bake the build's directory into these.
    define: { __dirname: '"/"', __filename: '"/"' },
    // Names stay, so that the trace of a bug can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 500,
    legalComments: 'none',
    metafile: true,
    write: false,
    logLevel: 'warning',
  });
  return { code: outputFiles.map(({ text }) => text).join(''), metafile };
}
