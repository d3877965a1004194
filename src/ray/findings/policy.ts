/** Policies and holds that will not do what they seem to. */

import { MINUTE_MS } from '../../util/duration.ts';
import { nextByPolicy } from '../activity/forecast.ts';
import { type Detector, finding } from '../messages/finding.ts';
import { kubectlRay } from '../messages/suggestions.ts';
import {
  hasOwnIdleTimer,
  HOLD_DOES_NOT_BIND,
  holdOf,
  LONG_HOLD_MS,
  whyHoldIsUnreadable,
} from '../state/keep-until.ts';
import { timestamp } from '../state/metadata.ts';
import { describeUnreadable, policyOf, takesPolicy } from '../state/policy.ts';

/** Two passes of the CronJob in deploy/enforce. */
const OVERDUE_MS = 20 * MINUTE_MS;

export const holdFindings: Detector = ({ object }, { now }) => {
  const unreadable = whyHoldIsUnreadable(object);
  const renew = ['Set another end, or use --clear: ', kubectlRay('keep', object, '--for', '4h')];
  if (unreadable)
    return [finding('hold-unreadable', 'warning', `kept with no end, since ${unreadable}`, renew)];
  const leftMs = (holdOf(object)?.value ?? now) - now;
  const unbind = 'Remove spec.idleTerminationOptions, and set kubectl-ray/idle-timeout instead.';
  return [
    ...(leftMs > LONG_HOLD_MS
      ? [
          finding(
            'hold-long',
            'warning',
            `kept for over 30 more days, until ${timestamp(now + leftMs)}`,
            renew,
          ),
        ]
      : []),
    ...(leftMs > 0 && hasOwnIdleTimer(object)
      ? [finding('hold-not-binding', 'warning', HOLD_DOES_NOT_BIND, unbind)]
      : []),
  ];
};

export const policyFindings: Detector = (snapshot, context) => {
  const { object } = snapshot;
  const { now, namespace } = context;
  if (!namespace || !takesPolicy(snapshot)) return [];
  const found = policyOf(snapshot, namespace).unreadable.map((value) =>
    finding(
      'policy-unreadable',
      'warning',
      describeUnreadable(value),
      'Mend the annotation; until then, enforce skips the cluster.',
    ),
  );
  if (namespace.problem) {
    const fix = 'Only its own policy is shown. Ask for the right to get Namespaces.';
    found.push(finding('partial', 'info', `default policies are unknown: ${namespace.problem}`, fix));
  }
  const next = nextByPolicy(snapshot, context);
  if (next && now - next.at > OVERDUE_MS) {
    const message = `its policy is overdue: enforce has yet to ${next.action} it`;
    const fix = [
      'Check that enforce is running. To see what it would do: ',
      kubectlRay('enforce', object, '--dry-run'),
    ];
    found.push(finding('policy-overdue', 'warning', message, fix));
  }
  return found;
};
