/** Checks the GitHub workflows with actionlint, and their shell steps with ShellCheck. */
import { spawnSync } from 'node:child_process';
import { tools } from '../test/sandbox/tools.ts';
import { ROOT } from './bundle.ts';

const { actionlint, shellcheck } = await tools.actionlint();
const { status } = spawnSync(actionlint, [`-shellcheck=${shellcheck}`], { cwd: ROOT, stdio: 'inherit' });
process.exitCode = status ?? 1;
