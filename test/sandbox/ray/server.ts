import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { type IncomingMessage, request } from 'node:http';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { freePorts } from '../loopback.ts';
import { Daemon, type Env, temporaryDirectory } from '../process.ts';
import { tools } from '../tools.ts';
import { until } from '../until.ts';
import { HEAD_ADDRESS, OWN_PROCESSES, requireClosedNetwork } from './network.ts';
import { isBefore } from './requirements.ts';

export const DEFAULT_PORT = 8265;

const PROGRAMS = fileURLToPath(new URL('.', import.meta.url));

export interface RayOptions {
  /** The dashboard's, 8265 by default. Heads that run at the same time need different ones. */
  port?: number;
  /** Turns on token authentication, with a random token. */
  token?: boolean;
  /** Default 2. Like `gpus`, it is only what Ray is told. */
  cpus?: number;
  /** Default 0. */
  gpus?: number;
  /** For all of Ray's processes, such as `{ RAY_enable_autoscaler_v2: '1' }`. */
  env?: Env;
}

/** The processes of one real Ray head. */
export interface RayServer {
  version: string;
  port: number;
  token?: string;
  gpus: number;
  /** Ray's temporary directory, with its logs in `ray/session_latest/logs`. */
  directory: string;
  ports: Record<'gcs' | 'client' | 'agent' | 'serve', number>;
  /** Asks the dashboard directly, with the token, and gives the JSON of a successful answer. */
  request(method: string, path: string, body?: object): Promise<any>;
  /** Runs a Python module of this folder among the head's processes, as `kubectl exec` would. */
  python(module: string, ...args: string[]): ChildProcessWithoutNullStreams;
  stop(): Promise<void>;
}

export async function startServer(options: RayOptions = {}): Promise<RayServer> {
  requireClosedNetwork();
  const { port = DEFAULT_PORT, cpus = 2, gpus = 0 } = options;
  const { version, ray, python } = await tools.ray();
  if (options.token && isBefore(version, '2.52.0'))
    throw new Error(`Ray ${version} has no tokens; 2.52 added them`);
  const url = `http://${HEAD_ADDRESS}:${port}`;
  const isListening = () => fetch(`${url}/api/version`).then(Boolean, () => false);
  if (await isListening()) throw new Error(`another head has port ${port}; give this one its own`);

  const token = options.token ? randomBytes(32).toString('hex') : undefined;
  const ports = await freePorts('gcs', 'client', 'agent', 'serve');
  // Ray makes sockets far below it, and a socket's path has at most 107 bytes.
  const { path: directory, remove } = temporaryDirectory('h');
  const env = {
    PATH: `${dirname(python)}:${process.env.PATH}`,
    HOME: directory,
    RAY_TMPDIR: directory,
    PYTHONPATH: PROGRAMS,
    PYTHONDONTWRITEBYTECODE: '1',
    // Otherwise gRPC's fork handlers often abort the process that Ray starts for a client.
    GRPC_ENABLE_FORK_SUPPORT: '0',
    RAY_AUTH_MODE: token ? 'token' : 'disabled',
    RAY_AUTH_TOKEN: token,
    ...options.env,
    RAY_USAGE_STATS_ENABLED: '0',
  };
  const flags = [
    '--head',
    '--block',
    '--disable-usage-stats',
    `--node-ip-address=${HEAD_ADDRESS}`,
    '--dashboard-host=0.0.0.0',
    `--dashboard-port=${port}`,
    `--port=${ports.gcs}`,
    `--ray-client-server-port=${ports.client}`,
    `--dashboard-agent-listen-port=${ports.agent}`,
    '--min-worker-port=0',
    '--max-worker-port=0',
    '--object-store-memory=100000000',
    `--num-cpus=${cpus}`,
    `--num-gpus=${gpus}`,
  ];
  // The shell stays as the namespace's first process, to reap orphans.
  const command = ['/bin/sh', '-c', '"$@"; exit', 'ray', ray, 'start', ...flags];
  // The log begins with the id of the process that becomes `unshare`.
  const isolated = ['-c', 'echo $$; exec unshare "$@"', 'ray', ...OWN_PROCESSES, ...command];
  const daemon = new Daemon('/bin/sh', isolated, { log: join(directory, 'ray.log'), env });

  const server: RayServer = {
    version,
    port,
    token,
    gpus,
    directory,
    ports,

    async request(method, path, body) {
      const headers = {
        'content-type': 'application/json',
        ...(token && { authorization: `Bearer ${token}` }),
      };
      // Ray takes `fetch` for a browser, which may only read.
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request(url + path, { method, headers, agent: false }, resolve)
          .on('error', reject)
          .end(body && JSON.stringify(body));
      });
      const content = await text(response);
      if (response.statusCode !== 200)
        throw new Error(`${method} ${path}: ${response.statusCode} ${content}`);
      return content ? JSON.parse(content) : undefined;
    },

    python(module, ...args) {
      const namespaces = `/proc/${parseInt(daemon.log())}/ns`;
      const enter = [`--pid=${namespaces}/pid_for_children`, `--mount=${namespaces}/mnt`];
      return spawn('nsenter', [...enter, python, '-m', module, ...args], { env });
    },

    async stop() {
      await daemon.stop();
      await until(async () => !(await isListening()), { what: 'Ray to end' });
      // Its last processes may still be writing there.
      await until(() => remove().then(() => true));
    },
  };

  try {
    await daemon.ready(async () => {
      if (!daemon.log().includes('Ray runtime started')) return false;
      // The agent, which runs jobs, is the last to listen.
      await fetch(`http://${HEAD_ADDRESS}:${ports.agent}/`);
      return server.request('GET', '/api/jobs/');
    });
  } catch (error) {
    await server.stop();
    throw error;
  }
  return server;
}
