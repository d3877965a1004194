import { exitOnceFlushed, tolerateClosedPipes } from './cli/exit.ts';
import { run } from './cli/run.ts';
import { COMMANDS } from './commands/index.ts';
import { reportError } from './ui/errors.ts';

// With either set, the YAML parser prints all that it reads, a kubeconfig's tokens included.
delete process.env.LOG_TOKENS;
delete process.env.LOG_STREAM;

tolerateClosedPipes();
process.on('uncaughtException', (error) => process.exit(reportError(error)));
void run(process.argv.slice(2), COMMANDS).catch(reportError).then(exitOnceFlushed);
