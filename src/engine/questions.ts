/** Answering a plan's questions. None of them fails: not knowing is an answer too. */
import type { V1SelfSubjectAccessReview, V1SelfSubjectReview } from '@kubernetes/client-node';
import { TYPES } from '../cache/resources.ts';
import type { Api } from '../kube/api.ts';
import { ApiError } from '../kube/errors.ts';
import type { Answers, HeadAnswer, Question } from '../model/plan.ts';
import type { RayName } from '../model/snapshot.ts';
import { withTimeout } from '../util/cancellation.ts';
import { Semaphore } from '../util/concurrency.ts';
import { versionFromSchemas } from '../validate/versions.ts';

/** How long the head, and anything else that is merely nice to know, may hold up a suspension. */
const PATIENCE = 2000;
const HEADS_AT_ONCE = 32;

/** The body also holds `runtime_env`, with its secrets: nothing else of it is ever kept. */
interface RayJobDetails {
  readonly status?: unknown;
  readonly submission_id?: unknown;
  readonly job_id?: unknown;
  readonly end_time?: unknown;
}

function summarise(jobs: unknown): HeadAnswer {
  const isJob = (job: RayJobDetails | null) => typeof job?.status === 'string';
  if (!Array.isArray(jobs) || !jobs.every(isJob)) return { answered: false, why: 'not a list of jobs' };
  const details = jobs as RayJobDetails[];
  const hasEnded = ({ status }: RayJobDetails) =>
    status === 'STOPPED' || status === 'SUCCEEDED' || status === 'FAILED';
  const idOf = (job: RayJobDetails) =>
    [job.submission_id, job.job_id].find((id) => typeof id === 'string') ?? 'unnamed';
  return {
    answered: true,
    active: details.filter((job) => !hasEnded(job)).map(idOf),
    lastEnded: details.reduce((last, job) => Math.max(last, Number(job.end_time) || 0), 0),
  };
}

function whyNoAnswer(error: unknown): string {
  if (!(error instanceof ApiError)) return error instanceof Error ? error.message : String(error);
  // Only a Status, which is the API server's, is repeated. Any other body is the head's, and could hold anything.
  return error.reason ? error.message : `HTTP status ${error.status}`;
}

export class Inquiries {
  private readonly shared = new Map<string, Promise<unknown>>();
  private readonly heads = new Semaphore(HEADS_AT_ONCE);

  constructor(
    private readonly api: Api,
    private readonly signal: AbortSignal,
  ) {}

  answer(question: Question): Promise<Answers[Question['about']]> {
    switch (question.about) {
      case 'user':
        return this.user();
      case 'version':
        return this.version();
      case 'head':
        return this.askHead(question);
      case 'workloadAccess':
        return this.once(`access/${question.namespace}`, () => this.mayPatchWorkloads(question.namespace));
      case 'owner':
        return this.owner(question.owner);
    }
  }

  askHead({ namespace, pod, port }: Extract<Question, { about: 'head' }>): Promise<HeadAnswer> {
    return this.heads.run(() => this.head(namespace, pod, port));
  }

  user(): Promise<string> {
    return this.once('user', async () => {
      const review = await this.review<V1SelfSubjectReview>('authentication.k8s.io/v1', 'SelfSubjectReview');
      return review?.status?.userInfo?.username ?? 'unknown';
    });
  }

  version(): Promise<Answers['version']> {
    return this.once('version', () =>
      this.api.getPath('/openapi/v3/apis/ray.io/v1', { signal: this.signal }).then(
        (document) => versionFromSchemas(document) ?? null,
        () => null,
      ),
    );
  }

  private async head(namespace: string, pod: string, port: number): Promise<HeadAnswer> {
    const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}:${port}/proxy/api/jobs/`;
    try {
      return summarise(
        await withTimeout(PATIENCE, this.signal, (signal) => this.api.getPath(path, { signal, once: true })),
      );
    } catch (error) {
      return { answered: false, why: whyNoAnswer(error) };
    }
  }

  private async mayPatchWorkloads(namespace: string): Promise<boolean> {
    const spec = {
      resourceAttributes: { namespace, verb: 'patch', group: 'kueue.x-k8s.io', resource: 'workloads' },
    };
    const review = await this.review<V1SelfSubjectAccessReview>(
      'authorization.k8s.io/v1',
      'SelfSubjectAccessReview',
      spec,
    );
    return review?.status?.allowed !== false;
  }

  private async owner({ kind, namespace, name }: RayName): Promise<Answers['owner']> {
    try {
      await this.api.get({ type: TYPES[kind], namespace, name }, { signal: this.signal });
      return { state: 'exists' };
    } catch (error) {
      const isGone = error instanceof ApiError && error.reason === 'NotFound';
      return isGone ? { state: 'gone' } : { state: 'unread', why: (error as Error).message };
    }
  }

  private review<T>(apiVersion: string, kind: string, spec?: object): Promise<T | undefined> {
    const type = { apiVersion, plural: `${kind.toLowerCase()}s` };
    return withTimeout(PATIENCE, this.signal, (signal) =>
      this.api.create<T>({ type }, { apiVersion, kind, spec }, { signal }),
    ).catch(() => undefined);
  }

  private once<T>(key: string, ask: () => Promise<T>): Promise<T> {
    const answer = (this.shared.get(key) as Promise<T> | undefined) ?? ask();
    this.shared.set(key, answer);
    return answer;
  }
}
