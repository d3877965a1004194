import { type IncomingMessage, createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { LOOPBACK, listen } from './loopback.ts';

export type JobStatus = 'PENDING' | 'RUNNING' | 'STOPPED' | 'SUCCEEDED' | 'FAILED';

/**
 * Stands in for the dashboard of every Ray head, as the operator sees it. The operator is given it as its
 * HTTP proxy; it answers by itself and forwards nothing.
 */
export class Dashboard {
  readonly #submitted = new Set<string>();
  readonly #statuses = new Map<string, JobStatus>();
  readonly #server = createServer((request, response) => {
    this.#answer(request).then(
      (body) =>
        response.writeHead(typeof body === 'string' ? 400 : body ? 200 : 404).end(JSON.stringify(body)),
      () => response.destroy(),
    );
  });
  #url?: Promise<string>;

  /** What Ray Serve reports on every cluster. */
  applications: Record<string, object> = { app: { status: 'RUNNING' } };

  /** Why every new Serve config is refused, if it is. */
  serveRefusal?: string;

  /** What every run of this RayJob reports from now on. Until then it is `RUNNING`. */
  setJobStatus(rayJob: string, status: JobStatus): void {
    this.#statuses.set(rayJob, status);
  }

  url(): Promise<string> {
    return (this.#url ??= listen(this.#server).then((port) => `http://${LOOPBACK}:${port}`));
  }

  close(): void {
    this.#server.close().closeAllConnections();
  }

  async #answer(request: IncomingMessage): Promise<object | string | undefined> {
    const { pathname } = new URL(request.url ?? '/', 'http://head');
    if (request.method === 'PUT' && this.serveRefusal) return this.serveRefusal;
    if (pathname === '/api/serve/applications/') return { applications: this.applications };
    if (pathname === '/api/jobs/' && request.method === 'POST') {
      const { submission_id: id } = (await json(request)) as { submission_id: string };
      this.#submitted.add(id);
      return { job_id: id, submission_id: id };
    }

    const [, id = '', stop] = /^\/api\/jobs\/([^/]+)(\/stop)?$/.exec(pathname) ?? [];
    if (stop) return { stopped: true };
    // The operator names a run after its RayJob, plus five random characters.
    const chosen = this.#statuses.get(id) ?? this.#statuses.get(id.replace(/-\w{5}$/, ''));
    if (!chosen && !this.#submitted.has(id)) return undefined;
    return { submission_id: id, status: chosen ?? 'RUNNING' };
  }
}
