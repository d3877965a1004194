/** Saving a head's job logs, and a list of its jobs, into a new folder that only the user can read. */
import { mkdir, open, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { HeadJob, SavedLogs } from '../../model/head.ts';
import type { Question } from '../../model/plan.ts';
import { timestamp } from '../../ray/state/metadata.ts';
import { CancelScope } from '../../util/cancellation.ts';
import { Semaphore } from '../../util/concurrency.ts';
import { systemErrorText, UserError } from '../../util/errors.ts';
import { headAnswered, type HeadClient } from './client.ts';
import { Endpoints } from './endpoints.ts';
import { type Body, readString, ShapeError } from './json.ts';

const CONCURRENT_LOGS = 4;
const MAX_FILE_STEM_LENGTH = 100;
/** How much of a log is gathered for one write. */
const WRITE_LENGTH = 65_536;
/** Ray ends the download of a file after 30 s, unless it is told otherwise. */
const FILE_TIMEOUT_SECONDS = 3600;

const PRIVATE_FOLDER = { mode: 0o700 };
const PRIVATE_FILE = 0o600;

type LogsQuestion = Extract<Question, { about: 'logs' }>;

/** `DIR/NAMESPACE/CLUSTER/TIME`. One that exists is never written into. */
async function makeFolder({ directory, dashboard, cluster }: LogsQuestion, now: number): Promise<string> {
  const parent = join(directory, dashboard.namespace, cluster);
  await mkdir(parent, { ...PRIVATE_FOLDER, recursive: true });
  const time = timestamp(now).slice(0, -1).replaceAll(':', '-');
  for (let attempt = 1; ; attempt++) {
    const folder = join(parent, attempt > 1 ? `${time}-${attempt}` : time);
    try {
      await mkdir(folder, PRIVATE_FOLDER);
      return folder;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
  }
}

/** Gives each id a file name of plain characters, which no other id has even where case is ignored. */
function fileNamer(): (id: string) => string {
  const uses = new Map<string, number>();
  return (id) => {
    const plain = id.slice(0, MAX_FILE_STEM_LENGTH).replaceAll(/[^\w.-]|^[.-]/g, '_');
    // Windows takes these for devices, whatever follows a dot.
    const stem = /^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i.test(plain) ? `_${plain}` : plain;
    const use = (uses.get(stem.toLowerCase()) ?? 0) + 1;
    uses.set(stem.toLowerCase(), use);
    return `${stem}${use > 1 ? `~${use}` : ''}.log`;
  };
}

/** Takes a log's parts as they arrive. */
type Write = (part: string | Uint8Array) => Promise<void>;

interface LogSource {
  readonly path: string;
  read(body: Body, write: Write): Promise<void>;
}

async function readAsText(body: Body, write: Write): Promise<void> {
  let unwritten = '';
  await readString(body, 'logs', async (part) => {
    unwritten += part;
    // JSON escapes the two halves of an emoji apart, and they must be written together.
    if (unwritten.length < WRITE_LENGTH || /[\ud800-\udbff]$/.test(part)) return;
    await write(unwritten);
    unwritten = '';
  });
  await write(unwritten);
}

/** An older Ray puts a 0 or a 1 before each part, where it cannot be told from the log. A log begins with a date. */
async function readAsBytes(body: Body, write: Write): Promise<void> {
  let first: number | undefined;
  for await (const part of body) {
    first ??= part[0];
    if (first === 0x30 || first === 0x31) throw new ShapeError();
    await write(part);
  }
}

/**
 * The ways to a job's log, the best first. The Jobs API is in every Ray, but fails on a log that is not UTF-8.
 * Nor can it take every id: the API server unescapes a path before it splits it, and Ray passes the id on
 * unescaped, so that it gives the log of job `A` for job `%41`.
 */
function sourcesOf({ submissionId: id = '', nodeId }: HeadJob): LogSource[] {
  const sources: LogSource[] = [];
  if (!/^\.\.?$|[/?#\t\r\n]|%[\da-f]{2}/i.test(id))
    sources.push({ path: `/api/jobs/${encodeURIComponent(id)}/logs`, read: readAsText });
  if (nodeId !== undefined) {
    const query = new URLSearchParams({
      node_id: nodeId,
      filename: `job-driver-${id}.log`,
      lines: '-1',
      timeout: String(FILE_TIMEOUT_SECONDS),
    });
    sources.push({ path: `/api/v0/logs/file?${query}`, read: readAsBytes });
  }
  return sources;
}

/** Returns whether there was a log. Ray gives an empty one for a file that it no longer has. */
async function download(body: Body, { read }: LogSource, path: string): Promise<boolean> {
  const file = await open(path, 'wx', PRIVATE_FILE);
  let isEmpty = true;
  try {
    await read(body, (part) => {
      isEmpty &&= part.length === 0;
      return file.appendFile(part);
    });
    await file.sync();
  } finally {
    await file.close();
  }
  if (isEmpty) await rm(path);
  return !isEmpty;
}

function whyNotSaved(error: unknown, head: HeadClient, path: string): string {
  const cause = !(error instanceof UserError) && systemErrorText(error);
  return cause
    ? `cannot write to ${(error as NodeJS.ErrnoException).path ?? 'the folder'}: ${cause}`
    : head.explain(error, path);
}

export async function saveLogs(
  head: HeadClient,
  question: LogsQuestion,
  now: number,
  parent: AbortSignal,
): Promise<SavedLogs> {
  const scope = new CancelScope(parent);
  const ask = new Endpoints(head, scope.signal);
  const [jobs, nodes] = await Promise.all([ask.submissions(), ask.livingNodes()]);
  // A log lies on the node that ran the job's script, and goes with that node.
  const living = new Set(nodes.rows.map(({ id }) => id));
  const hasLostNode = ({ nodeId }: HeadJob) => !nodes.problem && nodeId !== undefined && !living.has(nodeId);
  const [nameFile, turns] = [fileNamer(), new Semaphore(CONCURRENT_LOGS)];

  async function save(job: HeadJob, folder: string, file: string): Promise<string | null> {
    let failure: string | undefined;
    for (const source of hasLostNode(job) ? [] : sourcesOf(job)) {
      try {
        scope.signal.throwIfAborted();
        const body = await head.get(source.path, scope.signal);
        return (await download(body, source, join(folder, file))) ? file : null;
      } catch (error) {
        // Ray has no such log, unless an earlier source failed on it.
        if (headAnswered(error, 404)) break;
        failure = whyNotSaved(error, head, source.path);
        if (!headAnswered(error, 500)) break;
      }
    }
    if (failure === undefined) return null;
    scope.cancel(new UserError(`job ${job.submissionId}: ${failure}`));
    throw scope.signal.reason;
  }

  try {
    if (jobs.problem) return { problem: jobs.problem };
    const folder = await makeFolder(question, now);
    const time = (at?: number) => (at ? timestamp(at) : null);
    const list = await Promise.all(
      jobs.rows.map(async (job) => {
        const { submissionId: id = '', status, startedAt, endedAt } = job;
        const file = nameFile(id);
        const log = await turns.run(() => save(job, folder, file));
        return { id, status, startedAt: time(startedAt), endedAt: time(endedAt), log };
      }),
    );
    // The list comes last, so a folder that has one is complete.
    await writeFile(join(folder, 'jobs.json'), `${JSON.stringify(list, undefined, 2)}\n`, {
      mode: PRIVATE_FILE,
      flag: 'wx',
      flush: true,
    });
    const missing = list.filter(({ log, status }) => !log && status !== 'PENDING').map(({ id }) => id);
    return { folder, count: list.filter(({ log }) => log).length, missing };
  } catch (error) {
    return { problem: error instanceof UserError ? error.message : whyNotSaved(error, head, '') };
  } finally {
    scope.cancel();
  }
}
