/** Pods that cannot start, keep dying or do not go. Pods with one cause make one finding. */
import type { FindingContext, FindingId } from '../../model/findings.ts';
import type { ContainerStatus, Pod } from '../../model/objects.ts';
import type { RawFinding } from '../../model/results.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { Text } from '../../model/text.ts';
import type { Severity } from '../../model/validation.ts';
import { plural } from '../../util/format.ts';
import { type Detector, finding, SETTLING_MS, warnAfterSettling } from '../messages/finding.ts';
import { kubectl } from '../messages/suggestions.ts';
import { conditionOf } from '../state/conditions.ts';
import { warningsAbout } from '../state/events.ts';
import { createdAt, isDeleting, refOf } from '../state/metadata.ts';
import { headOf, isHead, isReady, podHasEnded, whyPodRemains, whyUnready } from '../state/pods.ts';

interface Cause extends RawFinding {
  /** What Pods with this cause have in common, where their messages may differ. */
  readonly key: string;
}

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];
const CONFIG_FAILURES = ['CreateContainerConfigError', 'CreateContainerError', 'RunContainerError'];

const suffix = (message?: string): string => (message ? `: ${message}` : '');

const podCause = (
  id: FindingId,
  key: string,
  message: string,
  fix: Text,
  severity: Severity = 'error',
): Cause => ({
  ...finding(id, severity, message, fix),
  key,
});

function containerCause(pod: Pod, status: ContainerStatus, isInit: boolean): Cause | undefined {
  const { name, state, lastState } = status;
  const declared = [...(pod.spec.initContainers ?? []), ...(pod.spec.containers ?? [])].find(
    (each) => each.name === name,
  );
  const { reason = '', message } = state?.waiting ?? {};
  if (PULL_FAILURES.includes(reason)) {
    const image = declared?.image ?? status.image ?? '';
    const fix = "Correct the image's name or tag, or add an imagePullSecret.";
    return podCause('image-pull', image, `cannot pull image ${image}${suffix(message)}`, fix);
  }
  if (CONFIG_FAILURES.includes(reason)) {
    const fix = 'Create what is missing, or correct the Pod template.';
    return podCause(
      'container-config',
      `${name}:${reason}`,
      `container ${name} cannot start${suffix(message ?? reason)}`,
      fix,
    );
  }

  const termination = status.ready ? undefined : (state?.terminated ?? lastState?.terminated);
  if (!termination?.exitCode && termination?.reason !== 'OOMKilled' && reason !== 'CrashLoopBackOff')
    return undefined;
  if (termination?.reason === 'OOMKilled') {
    const limit = declared?.resources?.limits?.memory;
    const text = `container ${name} ran out of memory (OOMKilled${limit ? `, limit ${limit}` : ''})`;
    return podCause('out-of-memory', name, text, "Raise the container's memory limit.");
  }
  const previous = state?.terminated ? [] : ['--previous'];
  const logs = {
    namespace: pod.metadata.namespace,
    args: ['logs', pod.metadata.name, '-c', name, ...previous],
  };
  const fate = `${termination ? `exited with code ${termination.exitCode}` : 'keeps crashing'}${reason ? ` (${reason})` : ''}`;
  const text = `${isInit ? 'init ' : ''}container ${name} ${fate}`;
  return podCause(
    isInit ? 'init-container-failed' : 'container-crash',
    `${name}:${termination?.exitCode}`,
    text,
    logs,
  );
}

function causeOf(pod: Pod, snapshot: Snapshot, context: FindingContext): Cause | undefined {
  const describe = kubectl('describe', pod);
  if (isDeleting(pod)) {
    const overdueMs = context.now - Date.parse(pod.metadata.deletionTimestamp ?? '');
    if (overdueMs < 0) return undefined;
    const fix = ['Check its node and whatever owns its finalizers: ', describe];
    const message = whyPodRemains(pod, context.now);
    return podCause(
      'pod-terminating',
      `${pod.metadata.finalizers}`,
      message,
      fix,
      warnAfterSettling(overdueMs),
    );
  }
  if (isReady(pod) || pod.status?.phase === 'Succeeded') return undefined;

  const gates = pod.spec.schedulingGates?.map(({ name }) => name).join(', ');
  if (gates) {
    const fix = 'It is scheduled once the controller that owns the gate removes it.';
    return podCause('scheduling-gate', gates, `waits at scheduling gate ${gates}`, fix, 'warning');
  }
  const scheduled = conditionOf(pod, 'PodScheduled');
  if (scheduled?.status === 'False') {
    const key = scheduled.message ?? '';
    const fix = "Add nodes that fit, or change the Pod's requests, selectors or tolerations.";
    return podCause('unschedulable', key, `cannot be scheduled${suffix(key)}`, fix);
  }
  const { reason, message, initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  if (podHasEnded(pod) && reason)
    return podCause('pod-failed', reason, `${reason}${suffix(message)}`, describe);
  const fromContainer = [
    ...initContainerStatuses.map((status) => containerCause(pod, status, true)),
    ...containerStatuses.map((status) => containerCause(pod, status, false)),
  ].find(Boolean);
  if (fromContainer) return fromContainer;

  // Failing probes are part of any start, so only a slow one is worth a finding.
  const [event] = warningsAbout(snapshot, pod);
  const isSlow = context.now - createdAt(pod) >= 2 * SETTLING_MS;
  if (!isSlow && (!event || event.reason === 'Unhealthy' || event.reason === 'FailedScheduling'))
    return undefined;
  const key = whyUnready(pod);
  return podCause('pod-not-ready', key, `not ready (${key})${suffix(event?.message)}`, describe, 'warning');
}

export const podFindings: Detector = (snapshot, context) => {
  const head = headOf(snapshot.pods);
  // Only a Job's newest Pod counts, since it replaces those that failed.
  const submitters = snapshot.jobs.flatMap(({ pods }) =>
    pods.toSorted((a, b) => createdAt(b) - createdAt(a)).slice(0, 1),
  );
  const pods = [
    ...snapshot.pods.toSorted((a, b) => +isHead(b) - +isHead(a)),
    ...submitters,
    ...snapshot.awaitingGC.pods,
  ];

  const groups = new Map<string, { cause: Cause; pods: Pod[] }>();
  for (const pod of pods) {
    const cause = causeOf(pod, snapshot, context);
    // Workers wait for the head, so until it is ready that is their cause too.
    if (!cause || (cause.id === 'pod-not-ready' && head && pod !== head && !isReady(head))) continue;
    const key = `${cause.id}:${cause.key}`;
    const group = groups.get(key) ?? { cause, pods: [] };
    group.pods.push(pod);
    groups.set(key, group);
  }
  return [...groups.values()].map(({ cause, pods: affected }) => {
    const [first = ''] = affected.map(refOf);
    const who = affected.length === 1 ? first : `${plural(affected.length, 'Pod')}, such as ${first}`;
    return finding(cause.id, cause.severity, `${cause.message} (${who})`, cause.fix);
  });
};
