/** Installs the programs of the local cluster now, rather than at their first use. */
import { installAll } from '../test/sandbox/tools.ts';

await installAll();
