/** Writes the generated files of docs/. It records a breaking change only when given `--breaking`. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { ROOT } from './bundle.ts';
import { commandReference, COMMANDS_FILE } from './reference/commands.ts';
import {
  brokenPromises,
  committedContract,
  currentContract,
  INTERFACE_FILE,
  SCHEMA_FILE,
} from './reference/contract.ts';

async function writeJson(file: string, value: object): Promise<void> {
  const filepath = join(ROOT, file);
  writeFileSync(
    filepath,
    await format(JSON.stringify(value, undefined, 2), { ...(await resolveConfig(filepath)), filepath }),
  );
}

const { values } = parseArgs({ options: { breaking: { type: 'boolean' } } });
const contract = await currentContract();
const broken = values.breaking ? [] : brokenPromises(committedContract(), contract);
if (broken.length > 0) {
  console.error(['Scripts may rely on these, and they no longer hold:', ...broken].join('\n  '));
  console.error('Undo that, or if it is meant: npm run docs -- --breaking');
  process.exit(1);
}

writeFileSync(join(ROOT, COMMANDS_FILE), await commandReference());
await writeJson(INTERFACE_FILE, contract.interface);
await writeJson(SCHEMA_FILE, contract.schema);
