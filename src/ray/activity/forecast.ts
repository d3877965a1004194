/** A cluster's policy as `status` gives it, with what `enforce` will do next. */

import type { FindingContext } from '../../model/findings.ts';
import type { Decision } from '../../model/policy.ts';
import type { PolicyReport } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { decide } from '../../policy/decide.ts';
import { formatDuration } from '../../util/duration.ts';
import { willBeReverted } from '../state/gitops.ts';
import { isQueued } from '../state/kueue.ts';
import { isDeleting, timestamp } from '../state/metadata.ts';
import { policyOf, standingOf } from '../state/policy.ts';
import { clustersOf } from '../state/tree.ts';
import { assessClusters } from './verdict.ts';

/** Undefined if nothing is foreseen, as where the head was not asked. */
export function nextByPolicy(snapshot: Snapshot, context: FindingContext): Decision | undefined {
  const { now, namespace, heads } = context;
  const policy = namespace && policyOf(snapshot, namespace).policy;
  if (!policy || isDeleting(snapshot.object) || isQueued(snapshot)) return undefined;
  const activity = heads
    ? assessClusters(clustersOf(snapshot), heads, policy.ignore)?.activity
    : context.activity;
  const next = decide(policy, activity, standingOf(snapshot), now);
  return next?.action === 'suspend' && willBeReverted(snapshot) ? undefined : next;
}

export function policyReport(snapshot: Snapshot, context: FindingContext): PolicyReport | null {
  const policy = context.namespace && policyOf(snapshot, context.namespace).policy;
  if (!policy) return null;
  const next = nextByPolicy(snapshot, context);
  return {
    idleTimeout: policy.idleTimeoutMs ? formatDuration(policy.idleTimeoutMs) : null,
    uptime: policy.uptime?.text ?? null,
    idleIgnore: policy.ignore,
    fromNamespace: policy.fromNamespace,
    next: next ? { action: next.action, at: timestamp(next.at) } : null,
  };
}
