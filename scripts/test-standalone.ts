/** Runs the integration tests against the standalone executable. Arguments go to vitest. */
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { PLATFORM } from '../src/util/program.ts';
import { bundle, ROOT } from './bundle.ts';
import { asPlatform, compile } from './standalone.ts';

/** These test pure rules, the order of writes or the harness, and not what differs between runtimes. */
const SAME_ON_ANY_RUNTIME =
  '**/{findings*,gitops,killed,validate-operator,validate-running,api,memory-api,sandbox}.test.ts';

const { code } = await bundle();
const executable = await compile(code, asPlatform(PLATFORM), join(ROOT, 'release', 'host'));
const vitest = join(ROOT, 'node_modules', 'vitest', 'vitest.mjs');
const { status } = spawnSync(
  process.execPath,
  [vitest, 'run', '--project=integration', `--exclude=${SAME_ON_ANY_RUNTIME}`, ...process.argv.slice(2)],
  {
    cwd: ROOT,
    env: { ...process.env, KUBECTL_RAY_BIN: executable },
    stdio: 'inherit',
  },
);
process.exitCode = status ?? 1;
