/** The findings that only a RayJob can have. */
import type { FindingContext, FindingId } from '../../../model/findings.ts';
import type { RayJob } from '../../../model/objects.ts';
import type { Holdings } from '../../../model/report.ts';
import type { RawFinding } from '../../../model/results.ts';
import type { Snapshot } from '../../../model/snapshot.ts';
import { humanDuration, plural } from '../../../util/format.ts';
import { assessClusters } from '../../activity/verdict.ts';
import { finding } from '../../messages/finding.ts';
import { cleanupCommand, kubectl } from '../../messages/suggestions.ts';
import { describeAmounts } from '../../state/accelerators.ts';
import {
  finishedAt,
  jobFailedValidation,
  jobHasFinished,
  stageOf,
  whyClusterStays,
  whyJobFailed,
  whyRayJobMayRun,
} from '../../state/jobs.ts';
import { isLoadBalancer, whyProtected } from '../../state/load-balancers.ts';
import { isDeleting } from '../../state/metadata.ts';
import { allServices, clustersOf, holdingsOf, rayPods } from '../../state/tree.ts';

export function validationFailure(job: RayJob): RawFinding[] {
  if (!jobFailedValidation(job)) return [];
  const fix = ['It does not recover; create it anew after ', kubectl('delete', job)];
  return [finding('invalid-spec', 'error', `the operator rejected it: ${job.status?.message}`, fix)];
}

/** By `jobDeploymentStatus`, the values of `jobStatus` that contradict it. */
const CONTRADICTIONS = new Map([
  ['Running', ['SUCCEEDED', 'FAILED', 'STOPPED']],
  ['Complete', ['PENDING', 'RUNNING', 'FAILED']],
  ['Failed', ['RUNNING', 'SUCCEEDED']],
]);

export function jobStatusFindings({ object: job }: Snapshot<RayJob>): RawFinding[] {
  const [stage, jobStatus = '', failure] = [stageOf(job), job.status?.jobStatus, whyJobFailed(job)];
  const warning = (id: FindingId, message: string) => [
    finding(id, 'warning', message, kubectl('describe', job)),
  ];
  const disagreement = `jobStatus is ${jobStatus}, but jobDeploymentStatus is ${stage}`;
  return [
    ...(CONTRADICTIONS.get(stage)?.includes(jobStatus) ? warning('status-disagrees', disagreement) : []),
    ...(stage === 'Failed' ? warning('job-failed', `the job failed${failure && `: ${failure}`}`) : []),
  ];
}

function describeHoldings(pods: number, { accelerators, loadBalancers }: Holdings): string {
  const counted = (count: number, noun: string) => (count > 0 ? [plural(count, noun)] : []);
  return [
    ...counted(pods, 'Pod'),
    ...describeAmounts(accelerators),
    ...counted(loadBalancers, 'load balancer'),
  ].join(', ');
}

export function finishedButRunning(snapshot: Snapshot<RayJob>, context: FindingContext): RawFinding[] {
  const { object } = snapshot;
  if (!jobHasFinished(object) || isDeleting(object)) return [];
  const pods = rayPods(snapshot).filter((pod) => !isDeleting(pod)).length;
  const cost = describeHoldings(pods, holdingsOf(snapshot));
  if (!cost) return [];
  const message = `finished ${humanDuration(context.now - finishedAt(object))} ago, and still has ${cost}`;
  const { activity } = (context.heads && assessClusters(clustersOf(snapshot), context.heads)) ?? {};
  const work = activity?.state === 'busy' && activity.message;
  const inUse = work ? `its cluster's head reports ${work}` : pods > 0 && whyRayJobMayRun(object);
  if (inUse) {
    const fix =
      'Let that work end, or stop it in Ray. Once nothing is needed from the cluster, delete the RayJob.';
    return [finding('finished-running', work ? 'info' : 'warning', `${message}; ${inUse}`, fix)];
  }
  const protections = allServices(snapshot).filter(isLoadBalancer).map(whyProtected);
  if (pods === 0 && protections.length > 0 && protections.every(Boolean)) {
    const fix = `It stays because ${protections[0]}. Change that first.`;
    return [finding('finished-running', 'info', message, fix)];
  }
  const intended = pods > 0 && whyClusterStays(object, context.now);
  if (intended) {
    const remove = kubectl('delete', object);
    return [finding('finished-running', 'info', `${message}; ${intended}`, ['To free it now: ', remove])];
  }
  return [
    finding(
      'finished-running',
      'warning',
      message,
      cleanupCommand(object, '--finished', context.now - finishedAt(object)),
    ),
  ];
}
