/** `--save-logs`: the last step before anything is stopped. */
import type { RayCluster } from '../../model/objects.ts';
import type { StepResult, Verdict } from '../../model/plan.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { abbreviateList, plural } from '../../util/format.ts';
import { dashboardOf, whyNoDashboard } from '../activity/dashboard.ts';
import { refOf } from '../state/metadata.ts';
import { podReadError } from '../state/tree.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { doneIf, requireReadable } from './step.ts';

const notSaved = (why: string): Verdict => ({
  result: 'failed',
  message: `its logs could not be saved, so it is left running: ${why}`,
});

function saveLogsOf(plan: PlanBuilder, cluster: Snapshot<RayCluster>, directory: string): StepResult {
  const dashboard = dashboardOf(cluster);
  if (!dashboard) {
    const why = whyNoDashboard(cluster);
    if (why) return notSaved(why);
    plan.note('warning', `no logs are saved: ${refOf(cluster.object)} has no running head`);
    return 'done';
  }
  if (plan.input.preview) return 'done';
  // If more work has run by the time of the commit, the logs are saved again.
  const idleSince = plan.state.activity?.since;
  const saved = plan.ask({
    about: 'logs',
    dashboard,
    cluster: cluster.object.metadata.name,
    directory,
    idleSince,
  });
  if (!saved) return 'waiting';
  if (saved.problem !== undefined) return notSaved(saved.problem);
  plan.note('done', `${plural(saved.count, 'job log')} saved in ${saved.folder}`);
  if (saved.missing.length > 0)
    plan.note(
      'warning',
      `Ray has no log of ${plural(saved.missing.length, 'job')}: ${abbreviateList(saved.missing)}`,
    );
  return 'done';
}

export function saveClusterLogs(plan: PlanBuilder, clusters: readonly Snapshot<RayCluster>[]): StepResult {
  const { logDirectory } = plan.input.request;
  if (logDirectory === undefined) return 'done';
  const error = podReadError(plan.snapshot);
  if (error) return error.permanent ? notSaved(error.message) : requireReadable(plan, 'Pod', error);
  const results = clusters.map((cluster) => saveLogsOf(plan, cluster, logDirectory));
  return (
    results.find((result) => typeof result === 'object') ??
    doneIf(results.every((result) => result === 'done'))
  );
}
