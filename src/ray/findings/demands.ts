/** Why a task, actor, placement group or job waits inside Ray. Demands of one size make one finding. */
import type { FindingId } from '../../model/findings.ts';
import type { RayResources } from '../../model/head.ts';
import type { Severity } from '../../model/validation.ts';
import { abbreviateList } from '../../util/format.ts';
import { groupBy, omit } from '../../util/values.ts';
import {
  groupCapacities,
  type GroupCapacity,
  isDetectedAtStart,
  timesThatFit,
} from '../activity/capacity.ts';
import { type Demand, demandsIn } from '../activity/demands.ts';
import { describeAmount, describeResources } from '../activity/resources.ts';
import { bySeverity, type Detector, finding } from '../messages/finding.ts';
import { labelOf } from '../state/metadata.ts';
import { Label } from '../state/names.ts';
import { isReady, sum } from '../state/pods.ts';
import { clustersOf } from '../state/tree.ts';

const MAX_FINDINGS = 10;

interface Room {
  readonly nodes: readonly RayResources[];
  readonly groups: readonly GroupCapacity[];
  /** By worker group, how many of its Pods are ready. */
  readonly running: ReadonlyMap<string, number>;
  readonly autoscales: boolean;
}

type Cause = readonly [id: FindingId, severity: Severity, message: string, fix: string];

function tooLarge({ resources }: Demand, { nodes, groups }: Room): Cause {
  const fix = 'Waiting will not help: ask for less, or add a worker group whose Pods have that much.';
  for (const [name, amount] of Object.entries(resources)) {
    const most = (all: readonly RayResources[]) => Math.max(0, ...all.map((each) => each[name] ?? 0));
    const [inGroups, onNodes] = [most(groups.map((group) => group.resources)), most(nodes)];
    if (amount <= Math.max(inGroups, onNodes) || isDetectedAtStart(name)) continue;
    const largest = inGroups >= onNodes ? 'worker group' : 'node';
    const size = Math.max(inGroups, onNodes);
    const has =
      size === 0
        ? 'no node or worker group has any'
        : `the largest ${largest} has ${name === 'memory' ? describeAmount(name, size) : size}`;
    return ['demand-infeasible', 'error', `wants ${describeAmount(name, amount)} on one node; ${has}`, fix];
  }
  return [
    'demand-infeasible',
    'error',
    `wants ${describeResources(resources)} on one node; no node or worker group has all of that`,
    fix,
  ];
}

function causeOf(demand: Demand, room: Room): Cause {
  const { resources, count } = demand;
  const bySpec = omit(resources, Object.keys(resources).filter(isDetectedAtStart));
  const groups = room.groups.filter((group) => timesThatFit(bySpec, group.resources) > 0);
  const placesNow = sum(room.nodes.map((node) => timesThatFit(resources, node)));
  if (placesNow === 0 && groups.length === 0) return tooLarge(demand, room);

  const wants = `wants ${count > 1 ? `${count} × ` : ''}${describeResources(resources)}`;
  const named = (some: readonly GroupCapacity[]) =>
    `worker group ${abbreviateList(some.map(({ name }) => name))}`;
  const running = (group: GroupCapacity) => room.running.get(group.name) ?? 0;
  const placesUpTo = (limit: 'desired' | 'most') =>
    placesNow +
    sum(
      groups
        .filter((group) => group[limit] > running(group))
        .map((group) => (group[limit] - running(group)) * timesThatFit(bySpec, group.resources)),
    );
  const starting = groups.filter((group) => running(group) < group.desired);
  const growable = groups.filter((group) => group.desired < group.most);

  if (starting.length > 0 && placesUpTo('desired') >= count)
    return [
      'demand-scaling',
      'info',
      `${wants}; ${named(starting)} has Pods that are not ready yet`,
      'Waiting can help. If those Pods are stuck, another finding says why.',
    ];
  if (room.autoscales && growable.length > 0 && placesUpTo('most') >= count)
    return [
      'demand-scaling',
      'info',
      `${wants}; ${named(growable)} can meet that by scaling`,
      "Waiting can help. If no Pod comes, read the autoscaler's log in the head Pod.",
    ];
  if (placesNow >= count && (!room.autoscales || groups.length === 0))
    return [
      'demand-waiting',
      'info',
      `${wants}, and waits its turn`,
      'Waiting can help: it starts once other work frees that much.',
    ];
  if (groups.length === 0)
    return [
      'demand-infeasible',
      'error',
      `${wants} at once; there is room for ${placesNow}, and no worker group can add any`,
      'Waiting will not help: ask for less, or add a worker group whose Pods have that much.',
    ];
  if (growable.length > 0 && placesUpTo('most') >= count)
    return [
      'demand-scaling',
      'warning',
      `${wants}; ${named(growable)} could meet that by scaling, but autoscaling is off`,
      "Raise that group's replicas, or set enableInTreeAutoscaling.",
    ];
  return placesNow >= count
    ? [
        'demand-at-max',
        'warning',
        `${wants}; ${named(groups)} is at maxReplicas`,
        'Raise maxReplicas, or wait until other work frees that much.',
      ]
    : [
        'demand-at-max',
        'error',
        `${wants}; even at maxReplicas, ${named(groups)} leaves room for ${placesUpTo('most')}`,
        'Waiting will not help: raise maxReplicas, or ask for less.',
      ];
}

export const demandFindings: Detector = (snapshot, context) => {
  const answer = context.heads?.get(snapshot.object.metadata.uid);
  const [cluster] = clustersOf(snapshot);
  // Without every node, what fits on one that is missing would be called infeasible.
  if (!cluster || !answer?.nodes || answer.nodes.problem) return [];
  const ready = groupBy(cluster.pods.filter(isReady), (pod) => labelOf(pod, Label.group) ?? '');
  const room: Room = {
    nodes: answer.nodes.rows.map(({ resources }) => resources),
    groups: groupCapacities(cluster.object.spec),
    running: new Map([...ready].map(([name, pods]) => [name, pods.length])),
    autoscales: cluster.object.spec.enableInTreeAutoscaling === true,
  };
  const bySize = groupBy(
    demandsIn(answer),
    ({ resources, count }) => `${count} ${describeResources(resources)}`,
  );
  return [...bySize.values()]
    .map(([first, ...others]) => {
      const [id, severity, message, fix] = causeOf(first, room);
      return finding(
        id,
        severity,
        `${first.who}${others.length > 0 ? ` (and ${others.length} more)` : ''} ${message}`,
        fix,
      );
    })
    .toSorted(bySeverity)
    .slice(0, MAX_FINDINGS);
};
