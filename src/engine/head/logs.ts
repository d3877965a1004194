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
import { type Body, readString } from './json.ts';

const CONCURRENT_LOGS = 4;
const MAX_FILE_STEM_LENGTH = 100;
/** How much of a log is gathered for one write. */
const WRITE_LENGTH = 65_536;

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

/** The API server unescapes a path before it splits it, so an id such as `../x` cannot be a part of one. */
function logPath({ submissionId, jobId }: HeadJob): string | undefined {
  const id = [submissionId, jobId].find((each) => each !== undefined && !/^\.\.?$|\//.test(each));
  return id && `/api/jobs/${encodeURIComponent(id)}/logs`;
}

/** Returns whether there was a log. Ray gives an empty one for a file that it no longer has. */
async function download(body: Body, path: string): Promise<boolean> {
  const file = await open(path, 'wx', PRIVATE_FILE);
  let [unwritten, isEmpty] = ['', true];
  try {
    await readString(body, 'logs', async (part) => {
      isEmpty &&= part === '';
      unwritten += part;
      // JSON escapes the two halves of an emoji apart, and they must be written together.
      if (unwritten.length < WRITE_LENGTH || /[\ud800-\udbff]$/.test(part)) return;
      await file.appendFile(unwritten);
      unwritten = '';
    });
    await file.appendFile(unwritten);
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
    const path = logPath(job);
    if (!path || hasLostNode(job)) return null;
    try {
      scope.signal.throwIfAborted();
      return (await download(head.get(path, 60_000, scope.signal), join(folder, file))) ? file : null;
    } catch (error) {
      if (headAnswered(error, 404)) return null;
      scope.cancel(new UserError(`job ${job.submissionId}: ${whyNotSaved(error, head, path)}`));
      throw scope.signal.reason;
    }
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
