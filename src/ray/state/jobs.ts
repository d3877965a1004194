/** Where a RayJob is in its life. */
import { Annotation } from '../../model/annotations.ts';
import type { RayJob, RayObject } from '../../model/objects.ts';
import { annotationOf } from './metadata.ts';

/** The operator's view of the job. `status.jobStatus` is Ray's. */
export const stageOf = (job: RayJob): string => job.status?.jobDeploymentStatus ?? '';

export const jobHasFinished = (job: RayJob): boolean =>
  stageOf(job) === 'Complete' || stageOf(job) === 'Failed';

/** It has finished, and has no suspension to undo. Its spec will neither run nor be written again. */
export const isPastJob = (object: RayObject): boolean =>
  object.kind === 'RayJob' &&
  jobHasFinished(object) &&
  annotationOf(object, Annotation.suspension) === undefined;

/** The operator never looks at such a job again, though its Pods, and the Ray job in them, run on. */
export const jobFailedValidation = (job: RayJob): boolean => stageOf(job) === 'ValidationFailed';

export const jobIsTerminal = (job: RayJob): boolean => jobHasFinished(job) || jobFailedValidation(job);

/** Without an end time, only the job's creation bounds how long ago it finished. */
export const finishedAt = (job: RayJob): number =>
  Date.parse(job.status?.endTime ?? job.metadata.creationTimestamp);

/** Why a finished job's cluster is meant to be there still, if it is. */
export function whyClusterStays(job: RayJob, now: number): string | undefined {
  const {
    deletionStrategy,
    deletionPolicy,
    shutdownAfterJobFinishes,
    ttlSecondsAfterFinished = 0,
  } = job.spec;
  if (deletionStrategy || deletionPolicy) return 'its deletion strategy decides what stays';
  const expiry = finishedAt(job) + ttlSecondsAfterFinished * 1000;
  return shutdownAfterJobFinishes && expiry > now
    ? `its TTL runs until ${new Date(expiry).toISOString()}`
    : undefined;
}

/** A RayJob can fail, as when its submitter dies or its deadline passes, while the Ray job runs on. */
export function whyRayJobMayRun({ status }: RayJob): string | undefined {
  const jobStatus = status?.jobStatus;
  return jobStatus === 'RUNNING' || jobStatus === 'PENDING'
    ? `its jobStatus is ${jobStatus}, so the Ray job may still be running`
    : undefined;
}

/** Such a job runs on a cluster that it does not own. */
export const hasClusterSelector = (job: RayJob): boolean =>
  Object.keys(job.spec.clusterSelector ?? {}).length > 0;

export const whyJobFailed = ({ status }: RayJob): string =>
  [status?.reason, status?.message].filter(Boolean).join(': ');

/** Whether the operator has made a Job to submit it. It does so only once, after it has found the dashboard. */
export const usesSubmitter = (job: RayJob): boolean =>
  job.spec.submissionMode === 'K8sJobMode' && stageOf(job) === 'Running' && Boolean(job.status?.dashboardURL);
