import { controlledBy, rayCluster, rayJob, type Sandbox } from '../sandbox/index.ts';

/** What the operator puts on the cluster and the Service of the RayJob `eval`. */
export const JOB_LABELS = {
  'ray.io/originated-from-cr-name': 'eval',
  'ray.io/originated-from-crd': 'RayJob',
};

/** A RayJob `eval` that has ended, and whose cluster `eval-abcde` still runs. */
export async function endedJob(
  { api, layOut }: Sandbox,
  status: object = {},
  cluster = rayCluster('eval-abcde', { labels: JOB_LABELS }),
) {
  const job = await api.create(rayJob('eval', { shutdown: false }));
  cluster.metadata.ownerReferences = controlledBy(job);
  await layOut(cluster);
  await api.patchStatus('RayJob', 'eval', {
    jobDeploymentStatus: 'Complete',
    jobStatus: 'SUCCEEDED',
    rayClusterName: 'eval-abcde',
    endTime: '2020-01-01T00:00:00Z',
    ...status,
  });
}
