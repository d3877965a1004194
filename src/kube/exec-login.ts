/** Runs a credential plugin by the ExecCredential protocol. client-node hides its prompts and omits its input. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { parseDocument } from 'yaml';
import { UserError } from '../util/errors.ts';
import { findExecutables } from '../util/search-path.ts';
import { isMapping } from '../util/values.ts';
import type { Credential } from './credential.ts';
import type { Destination } from './destination.ts';
import type { ExecEntry } from './kubeconfig-schema.ts';

const V1 = 'client.authentication.k8s.io/v1';
const V1BETA1 = 'client.authentication.k8s.io/v1beta1';

export interface LoginSetting {
  readonly cluster: Destination['cluster'];
  readonly ca: Buffer | undefined;
  readonly env: NodeJS.ProcessEnv;
  /** Nobody is there to read or answer a prompt. */
  readonly unattended: boolean;
  /** Stops a login that is still running. */
  readonly signal: AbortSignal;
}

export async function runLogin(exec: ExecEntry, setting: LoginSetting): Promise<Credential> {
  const { command, apiVersion } = exec;
  if (!command) throw new UserError('the exec entry in the kubeconfig has no command; add one');
  const fail = (fault: string): never => {
    throw new UserError(`the login command ${command} ${fault}`);
  };
  if (apiVersion !== V1 && apiVersion !== V1BETA1) {
    fail(`has no supported apiVersion; set it to ${V1} or ${V1BETA1} in the kubeconfig`);
  }

  const mode = exec.interactiveMode || (apiVersion === V1BETA1 ? 'IfAvailable' : '');
  if (!['Never', 'IfAvailable', 'Always'].includes(mode)) {
    fail('has no valid interactiveMode; set it to Never, IfAvailable or Always in the kubeconfig');
  }
  const interactive = mode !== 'Never' && !setting.unattended && isatty(0);
  if (mode === 'Always' && !interactive) fail('needs a terminal on standard input; run this from one');

  const [program] = findExecutables(command, setting.env);
  if (!program)
    return fail(`was not found; ${exec.installHint?.trim() || 'install it, or mend the kubeconfig'}`);

  const cluster = exec.provideClusterInfo ? describeCluster(setting) : undefined;
  // Windows runs batch files, such as gcloud's, only through its shell.
  const shell = process.platform === 'win32' && /\.(bat|cmd)$/i.test(program);
  const quote = (word: string) => (shell ? `"${word.replaceAll('"', '""')}"` : word);
  const child = spawn(quote(program), (exec.args ?? []).map(quote), {
    shell,
    signal: setting.signal,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', setting.unattended ? 'ignore' : 'inherit'],
    env: {
      ...setting.env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value ?? ''])),
      KUBERNETES_EXEC_INFO: JSON.stringify({
        kind: 'ExecCredential',
        apiVersion,
        spec: { cluster, interactive },
      }),
    },
  });
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: Error) => {
    setting.signal.throwIfAborted();
    return fail(`could not be run (${error.message}); check that file`);
  });
  if (child.exitCode !== 0) {
    fail(
      `failed (${child.signalCode ?? `exit code ${child.exitCode}`}); log in again, then repeat this command`,
    );
  }
  return (
    readCredential(output, apiVersion) ??
    fail(`gave no valid ExecCredential of ${apiVersion}; update it, or mend the kubeconfig`)
  );
}

function describeCluster({ cluster, ca }: LoginSetting): object {
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': ca?.toString('base64'),
    'proxy-url': cluster.proxyUrl,
    'disable-compression': cluster.disableCompression || undefined,
    config: cluster.execConfig ?? null,
  };
}

/** Undefined for anything unusable: a parser's own error would quote the secret. */
function readCredential(output: string, apiVersion: unknown): Credential | undefined {
  // client-go takes YAML here as well as JSON.
  const document = parseDocument(output, { logLevel: 'silent' });
  const answer: unknown = document.errors.length === 0 ? document.toJS() : undefined;
  if (!isMapping(answer) || answer.apiVersion !== apiVersion || !isMapping(answer.status)) return undefined;

  const { status } = answer;
  const [token, cert, key, expiry] = [
    'token',
    'clientCertificateData',
    'clientKeyData',
    'expirationTimestamp',
  ]
    .map((field) => status[field])
    .map((value) => (typeof value === 'string' && value ? value : undefined));
  const expiresAt = expiry ? Date.parse(expiry) : Infinity;
  if ((!token && !cert) || Boolean(cert) !== Boolean(key) || Number.isNaN(expiresAt)) return undefined;
  return {
    authorization: token && `Bearer ${token}`,
    certificate: cert && key ? { cert, key } : undefined,
    expiresAt,
  };
}
