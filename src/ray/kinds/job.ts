import type { RayJob } from '../../model/objects.ts';
import type { SuspendRequest } from '../../model/request.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { appliedManifestSets } from '../gitops.ts';
import { jobHasEnded, stageOf } from '../jobs.ts';
import { borrowsCluster } from '../kueue.ts';
import { foreignController } from '../meta.ts';
import { Label } from '../names.ts';
import { notBorrowed } from '../plan/activity.ts';
import type { Draft } from '../plan/draft.ts';
import { rejections, wouldBeValid } from '../plan/guards.ts';
import { readRecord } from '../stored.ts';
import type { Adapter, Standing } from './adapter.ts';
import { isSuspendable, takeJobDown } from './job-teardown.ts';
import { childStanding } from './parent.ts';

type JobDraft = Draft<Snapshot<RayJob>>;

const stillDown = (job: RayJob): boolean => stageOf(job) === 'Suspending' || stageOf(job) === 'Suspended';

function running(snapshot: Snapshot<RayJob>): Standing {
  const job = snapshot.object;
  const stage = stageOf(job);
  if (jobHasEnded(job)) {
    const message = [job.status?.reason, job.status?.message].filter(Boolean).join(': ');
    return stage === 'Complete' ? { phase: 'Complete', message: '' } : { phase: 'Failed', message };
  }
  if (stillDown(job))
    return { phase: 'Starting', message: 'the operator has not left the last suspension yet' };

  const started = stage === 'Running' || stage === 'Waiting';
  const elsewhere = borrowsCluster(job)
    ? `on raycluster/${job.spec.clusterSelector?.[Label.cluster] ?? ''}`
    : foreignController(job) && `as reported by ${foreignController(job)}`;
  if (elsewhere) return { phase: started ? 'Running' : 'Starting', message: elsewhere };

  const child = childStanding(snapshot, job.status?.rayClusterName);
  if (child?.phase !== 'Ready') {
    return { phase: started ? 'Degraded' : 'Starting', message: child?.message ?? 'it has no cluster' };
  }
  if (!started) return { phase: 'Starting', message: 'its cluster is ready; the job is not submitted yet' };
  return { phase: 'Running', message: stage === 'Waiting' ? 'waiting for spec.jobId' : '' };
}

function maySuspend(draft: JobDraft, request: SuspendRequest): boolean {
  const job = draft.snapshot.object;
  if (request.ifIdle) return draft.end('skipped', 'busy: the job has not finished');
  if (!isSuspendable(draft) || !notBorrowed(draft, request)) return false;
  if (!job.spec.shutdownAfterJobFinishes && !request.allowShutdown) {
    return draft.end(
      'refused',
      'without shutdownAfterJobFinishes the operator would fail it for good, and its Pods would run on; ' +
        '--allow-shutdown sets that field until the job is resumed',
    );
  }
  if (
    !wouldBeValid(draft, { ...job, spec: { ...job.spec, suspend: true, shutdownAfterJobFinishes: true } })
  ) {
    return false;
  }
  draft.say('warning', 'a resumed job starts over on a new cluster');
  // A manifest that also sets `suspend: false` resumes the job, which is valid.
  const applies = (field: string) => appliedManifestSets(job, field);
  if (!job.spec.shutdownAfterJobFinishes && applies('shutdownAfterJobFinishes') && !applies('suspend')) {
    draft.say(
      'warning',
      'its applied manifest sets shutdownAfterJobFinishes: false, and applying that while it is suspended ' +
        'fails the job for good; resume it before the next kubectl apply',
    );
  }
  return true;
}

function undoes(draft: JobDraft): object | undefined {
  const job = draft.snapshot.object;
  const before = readRecord(job).value?.shutdownAfterJobFinishes;
  if (before === undefined || !job.spec.shutdownAfterJobFinishes) return undefined;
  const restored = { ...job, spec: { ...job.spec, suspend: false, shutdownAfterJobFinishes: false } };
  const fault = rejections(draft, restored)?.[0];
  if (!fault) return { shutdownAfterJobFinishes: before };
  draft.say(
    'warning',
    `shutdownAfterJobFinishes stays true, or the operator would reject the job: ${fault.message}`,
  );
  return undefined;
}

export const job: Adapter<RayJob> = {
  clusterSpec: (object) => (borrowsCluster(object) ? undefined : object.spec.rayClusterSpec),
  running,
  maySuspend,
  alsoCommits: ({ spec: { shutdownAfterJobFinishes } }) =>
    shutdownAfterJobFinishes
      ? undefined
      : {
          spec: { shutdownAfterJobFinishes: true },
          record: { shutdownAfterJobFinishes: shutdownAfterJobFinishes ?? null },
        },
  takeDown: takeJobDown,
  undoes,
  stillDown,
};
