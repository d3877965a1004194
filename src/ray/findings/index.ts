/** Why an object is stuck or costs money, found by walking from it to all that it owns. */
import type { Finding } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Severity } from '../../model/validation.ts';
import { queueLabelOf } from '../kueue.ts';
import { refOf } from '../meta.ts';
import { type Detector, finding, type Setting } from './finding.ts';
import {
  finishedButRunning,
  headOnly,
  passedOverRecords,
  stuckDeleting,
  suspensionFindings,
  unreadableRecords,
} from './leftovers.ts';
import { loadBalancerFindings } from './load-balancers.ts';
import { operatorFindings, statusFindings, suspendedChildren } from './operator.ts';
import { podFindings } from './pods.ts';
import { queueFindings } from './queue.ts';

const DETECTORS: readonly Detector[] = [
  suspendedChildren,
  operatorFindings,
  podFindings,
  queueFindings,
  statusFindings,
  finishedButRunning,
  stuckDeleting,
  loadBalancerFindings,
  unreadableRecords,
  passedOverRecords,
  headOnly,
];

const RANK: Record<Severity, number> = { error: 0, warning: 1, info: 2 };

/** What follows from a parent's own finding of the same id, and would only repeat it. */
const INHERITED = ['invalid-spec', 'operator-silent', 'stale-status'];

function walk(snapshot: Snapshot, setting: Setting): Finding[] {
  const own = DETECTORS.flatMap((detect) => detect(snapshot, setting));
  const below = snapshot.children.flatMap((child) =>
    walk(child, setting)
      .filter(({ id }) => !(INHERITED.includes(id) && own.some((each) => each.id === id)))
      .map((found) => {
        const namesItsSubject = /\b(pod|raycluster|rayjob|service|job|workload)\//.test(found.message);
        return namesItsSubject ? found : { ...found, message: `${refOf(child.object)}: ${found.message}` };
      }),
  );
  return [...own, ...below];
}

function partialFindings({ object, gaps }: Snapshot): Finding[] {
  const optional = ['Event', 'Job', 'Ingress', ...(queueLabelOf(object) === undefined ? ['Workload'] : [])];
  return Object.entries(gaps).map(([kind, { message }]) => {
    const severity = optional.includes(kind) ? 'info' : 'warning';
    return finding(
      'partial',
      severity,
      `${kind}${kind.endsWith('s') ? 'es' : 's'} are unknown: ${message}`,
      'Try again once they can be read.',
    );
  });
}

export function findingsOf(snapshot: Snapshot, setting: Setting): Finding[] {
  const all = [
    ...walk(snapshot, setting),
    ...suspensionFindings(snapshot, setting),
    ...partialFindings(snapshot),
  ];
  return all.toSorted((a, b) => RANK[a.severity] - RANK[b.severity]);
}
