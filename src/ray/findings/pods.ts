/** Pods that cannot start, keep dying or do not go. Pods with one cause make one finding. */
import type { ContainerStatus, Pod } from '../../model/objects.ts';
import type { Finding } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { plural } from '../../util/format.ts';
import { warningsAbout } from '../events.ts';
import { conditionOf, createdAt, isDeleting, kubectl, refOf } from '../meta.ts';
import { hasEnded, headOf, isHead, isReady, whyStillThere, whyUnready } from '../pods.ts';
import { type Detector, finding, type FindingId, type Setting, SETTLING } from './finding.ts';

interface Cause extends Finding {
  readonly id: FindingId;
  /** What Pods with this cause have in common, where their messages may differ. */
  readonly key: string;
}

const PULL_FAILURES = ['ErrImagePull', 'ImagePullBackOff', 'InvalidImageName', 'ErrImageNeverPull'];
const CONFIG_FAILURES = ['CreateContainerConfigError', 'CreateContainerError', 'RunContainerError'];

const saying = (message?: string): string => (message ? `: ${message}` : '');

function containerCause(
  pod: Pod,
  status: ContainerStatus,
  isInit: boolean,
  setting: Setting,
): Cause | undefined {
  const { name, state, lastState } = status;
  const declared = [...(pod.spec.initContainers ?? []), ...(pod.spec.containers ?? [])].find(
    (each) => each.name === name,
  );
  const cause = (id: FindingId, key: string, message: string, fix: string): Cause => ({
    id,
    key,
    severity: 'error',
    message,
    fix,
  });
  const { reason = '', message } = state?.waiting ?? {};
  if (PULL_FAILURES.includes(reason)) {
    const image = declared?.image ?? status.image ?? '';
    const fix = "Correct the image's name or tag, or add an imagePullSecret.";
    return cause('image-pull', image, `cannot pull image ${image}${saying(message)}`, fix);
  }
  if (CONFIG_FAILURES.includes(reason)) {
    const fix = 'Create what is missing, or correct the Pod template.';
    return cause(
      'container-config',
      `${name}:${reason}`,
      `container ${name} cannot start${saying(message ?? reason)}`,
      fix,
    );
  }

  const death = status.ready ? undefined : (state?.terminated ?? lastState?.terminated);
  if (!death?.exitCode && death?.reason !== 'OOMKilled' && reason !== 'CrashLoopBackOff') return undefined;
  if (death?.reason === 'OOMKilled') {
    const limit = declared?.resources?.limits?.memory;
    const text = `container ${name} ran out of memory (OOMKilled${limit ? `, limit ${limit}` : ''})`;
    return cause('out-of-memory', name, text, "Raise the container's memory limit.");
  }
  const previous = state?.terminated ? [] : ['--previous'];
  const logs = kubectl(setting, pod.metadata.namespace, 'logs', pod.metadata.name, '-c', name, ...previous);
  const fate = `${death ? `exited with code ${death.exitCode}` : 'keeps crashing'}${reason ? ` (${reason})` : ''}`;
  const text = `${isInit ? 'init ' : ''}container ${name} ${fate}`;
  return cause(
    isInit ? 'init-container-failed' : 'container-crash',
    `${name}:${death?.exitCode}`,
    text,
    logs,
  );
}

function causeOf(pod: Pod, snapshot: Snapshot, setting: Setting): Cause | undefined {
  const describe = kubectl(setting, pod.metadata.namespace, 'describe', refOf(pod));
  if (isDeleting(pod)) {
    const overdue = setting.now - Date.parse(pod.metadata.deletionTimestamp ?? '');
    const fix = `Check its node and whatever owns its finalizers: ${describe}`;
    const message = whyStillThere(pod, setting.now);
    const key = `${pod.metadata.finalizers}`;
    return overdue < 0
      ? undefined
      : { id: 'pod-terminating', key, severity: overdue < SETTLING ? 'info' : 'warning', message, fix };
  }
  if (isReady(pod) || pod.status?.phase === 'Succeeded') return undefined;

  const gates = pod.spec.schedulingGates?.map(({ name }) => name).join(', ');
  if (gates) {
    const fix = 'It is scheduled once the controller that owns the gate removes it.';
    return {
      id: 'scheduling-gate',
      key: gates,
      severity: 'warning',
      message: `waits at scheduling gate ${gates}`,
      fix,
    };
  }
  const scheduled = conditionOf(pod, 'PodScheduled');
  if (scheduled?.status === 'False') {
    const key = scheduled.message ?? '';
    const fix = "Add nodes that fit, or change the Pod's requests, selectors or tolerations.";
    return { id: 'unschedulable', key, severity: 'error', message: `cannot be scheduled${saying(key)}`, fix };
  }
  const { reason, message, initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  if (hasEnded(pod) && reason) {
    return {
      id: 'pod-failed',
      key: reason,
      severity: 'error',
      message: `${reason}${saying(message)}`,
      fix: describe,
    };
  }
  const fromContainer = [
    ...initContainerStatuses.map((status) => containerCause(pod, status, true, setting)),
    ...containerStatuses.map((status) => containerCause(pod, status, false, setting)),
  ].find(Boolean);
  if (fromContainer) return fromContainer;

  // Failing probes are part of any start, so only a slow one is worth a finding.
  const [event] = warningsAbout(snapshot, pod);
  const isSlow = setting.now - createdAt(pod) >= 2 * SETTLING;
  if (!isSlow && (!event || event.reason === 'Unhealthy' || event.reason === 'FailedScheduling'))
    return undefined;
  const key = whyUnready(pod);
  return {
    id: 'pod-not-ready',
    key,
    severity: 'warning',
    message: `not ready (${key})${saying(event?.message)}`,
    fix: describe,
  };
}

export const podFindings: Detector = (snapshot, setting) => {
  const head = headOf(snapshot.pods);
  // A Job's failed Pod is history once another has taken its place.
  const submitters = snapshot.jobs.flatMap(({ pods }) =>
    pods.toSorted((a, b) => createdAt(b) - createdAt(a)).slice(0, 1),
  );
  const pods = [
    ...snapshot.pods.toSorted((a, b) => +isHead(b) - +isHead(a)),
    ...submitters,
    ...snapshot.remains.pods,
  ];

  const groups = new Map<string, { cause: Cause; pods: Pod[] }>();
  for (const pod of pods) {
    const cause = causeOf(pod, snapshot, setting);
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
