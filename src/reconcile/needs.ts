/** What must be read to know an object, and the queries that read it. */
import type { Kind } from '../model/objects.ts';
import type { Orphans, RayName, Snapshot } from '../model/snapshot.ts';
import { jobHasFinished } from '../ray/jobs.ts';
import { borrowsCluster } from '../ray/kueue.ts';
import { isDeleting, labelOf, nameOf } from '../ray/meta.ts';
import { IDENTITY_LABELS, Label } from '../ray/names.ts';
import { phaseOf } from '../ray/phase.ts';
import { isHead, isReady } from '../ray/pods.ts';
import { awaitsAddress, holdsBalancer } from '../ray/services/clouds.ts';
import { isReleasing } from '../ray/services/states.ts';
import { family } from '../ray/tree.ts';
import type { Query } from './feed.ts';

/** The objects of a kind that carry a label, or that Events are about; with neither, all in the namespace. */
export interface Need {
  readonly kind: Kind;
  readonly namespace: string;
  readonly label?: string;
  readonly value?: string;
  /** Instead, the cluster's objects that have lost the label, or have another value in it. */
  readonly strays?: boolean;
  /** Instead, the one object of this name. */
  readonly name?: string;
}

/** What a verb wants beyond what the object owns. */
export interface Interests {
  readonly events?: boolean;
  readonly borrowers?: boolean;
  /** The borrowers and claims of finished jobs' clusters. */
  readonly finished?: boolean;
}

/** A name that is no label value is on nothing, and would spoil a selector. */
const isLabelValue = (value = ''): boolean => /^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$/i.test(value);

/** What follows from a name alone, and so can be read before the object has been. */
export function needsOfName({
  kind,
  namespace,
  name,
}: RayName | { kind: 'Job'; namespace: string; name: string }): Need[] {
  const labels: Record<typeof kind, [Kind, string][]> = {
    RayCluster: [
      ['Pod', Label.cluster],
      ...IDENTITY_LABELS.map((label): [Kind, string] => ['Service', label]),
    ],
    RayJob: [
      ['RayCluster', Label.originName],
      ['Service', Label.originName],
      ['Job', Label.originName],
    ],
    RayService: [
      ['RayCluster', Label.originName],
      ['Service', Label.originName],
    ],
    RayCronJob: [['RayJob', Label.cronJob]],
    Job: [['Pod', Label.job]],
  };
  if (!isLabelValue(name)) return [];
  const needs = labels[kind].map(([of, label]): Need => ({ kind: of, namespace, label, value: name }));
  const strays = (of: Kind): Need => ({
    kind: of,
    namespace,
    label: Label.cluster,
    value: name,
    strays: true,
  });
  return kind === 'RayCluster' ? [...needs, strays('Pod'), strays('Service')] : needs;
}

/** What tells the operator's Pods and head Service from another cluster's, besides `ray.io/cluster`. */
function identifiersOf(cluster: string): string[] {
  return ['head', 'worker'].map((type) => `${cluster}-${type}`).filter(isLabelValue);
}

/** The cluster that the status names, if the search by label has not found it. */
function needsOfUnlabelledChild({ object, children }: Snapshot): Need[] {
  const name =
    object.kind === 'RayJob'
      ? !borrowsCluster(object) && object.status?.rayClusterName
      : object.kind === 'RayService' && object.status?.activeServiceStatus?.rayClusterName;
  const isLabelled = (child: Snapshot) =>
    child.object.metadata.name === name && labelOf(child.object, Label.originName) === object.metadata.name;
  return name && isLabelValue(name) && !children.some(isLabelled)
    ? [{ kind: 'RayCluster', namespace: object.metadata.namespace, name }]
    : [];
}

/** A Service that a cloud holds up, or cannot give an address, is explained by its Events. */
function needsOfStuckServices({ services, remains }: Snapshot, interests: Interests): Need[] {
  return [...services, ...remains.services]
    .filter(
      (service) =>
        (isDeleting(service) && holdsBalancer(service)) ||
        isReleasing(service) ||
        (interests.events && awaitsAddress(service)),
    )
    .map(({ metadata }) => ({ kind: 'Event', namespace: metadata.namespace, value: metadata.uid }));
}

function needsOfMember(member: Snapshot, isRoot: boolean, interests: Interests): Need[] {
  const { object, jobs, children } = member;
  const { namespace, name, uid } = object.metadata;
  const needs = [
    ...needsOfName(nameOf(object)),
    ...jobs.flatMap(({ job }) => needsOfName({ kind: 'Job', namespace, name: job.metadata.name })),
    ...needsOfUnlabelledChild(member),
    ...needsOfStuckServices(member, interests),
  ];
  if (object.kind !== 'RayCronJob') needs.push({ kind: 'Ingress', namespace });
  if (object.kind === 'RayJob' || (isRoot && object.kind !== 'RayCronJob')) {
    needs.push({ kind: 'Workload', namespace, label: Label.workloadOwner, value: uid });
  }
  if (object.kind === 'RayCluster' && isDeleting(object) && isLabelValue(name)) {
    needs.push({ kind: 'Job', namespace, label: Label.cluster, value: name });
  }
  if (interests.borrowers && object.kind === 'RayCluster') needs.push({ kind: 'RayJob', namespace });
  if (interests.finished && object.kind === 'RayJob' && jobHasFinished(object) && children.length > 0) {
    needs.push({ kind: 'RayJob', namespace }, { kind: 'PersistentVolumeClaim', namespace });
  }
  return needs;
}

export const needsOf = (snapshot: Snapshot, interests: Interests): Need[] =>
  family(snapshot).flatMap((member) => needsOfMember(member, member === snapshot, interests));

/** Events explain trouble, so none are read for what is healthy. One unready Pod speaks for the rest. */
export function eventNeedsOf(snapshot: Snapshot): Need[] {
  return family(snapshot).flatMap((member) => {
    const troubled = ['Starting', 'Degraded', 'Suspending'].includes(phaseOf(member).phase);
    const unready = member.pods.filter((pod) => !isReady(pod) && !isDeleting(pod));
    const subjects = [
      ...(troubled ? [member.object, unready.find(isHead) ?? unready[0]] : []),
      ...member.jobs.filter(({ pods }) => pods.length === 0).map(({ job }) => job),
    ];
    return subjects.flatMap((subject): Need[] =>
      subject ? [{ kind: 'Event', namespace: subject.metadata.namespace, value: subject.metadata.uid }] : [],
    );
  });
}

export function needsOfOrphans({ owner, services }: Pick<Orphans, 'owner' | 'services'>): Need[] {
  const selected = services.flatMap(({ spec }) => spec.selector?.[Label.cluster] ?? []).filter(isLabelValue);
  return [
    ...needsOfName(owner).filter(({ kind, strays }) => !strays && (kind === 'Pod' || kind === 'Service')),
    ...(services.length > 0 ? [{ kind: 'Ingress', namespace: owner.namespace } as const] : []),
    ...selected.map((value): Need => ({
      kind: 'Pod',
      namespace: owner.namespace,
      label: Label.cluster,
      value,
    })),
  ];
}

/** For a fleet: one query for a kind, whatever the number of targets. */
export function wideQuery({ kind, label, strays }: Need, namespace: string | undefined): Query {
  if (kind === 'Pod' && strays) return { kind, namespace, labelSelector: `${Label.isRayNode},!${label}` };
  if (kind === 'Event') return { kind, namespace, fieldSelector: 'type=Warning' };
  const isMostlyOthers = kind === 'Pod' || kind === 'Job' || kind === 'Workload';
  return { kind, namespace, labelSelector: isMostlyOthers ? label : undefined };
}

/** For a few targets: only what is theirs. The needs differ in nothing but their values. */
export function narrowQuery(
  { kind, namespace, label, value, strays, name }: Need,
  values: readonly string[],
): Query {
  if (name) return { kind, namespace, fieldSelector: `metadata.name=${name}` };
  if (strays) {
    const labelSelector = `${Label.identifier} in (${values.flatMap(identifiersOf).join()}),${label} notin (${values.join()})`;
    return { kind, namespace, labelSelector };
  }
  if (kind === 'Event') return { kind, namespace, fieldSelector: `involvedObject.uid=${value},type=Warning` };
  if (!label) return { kind, namespace };
  return {
    kind,
    namespace,
    labelSelector: values.length === 1 ? `${label}=${value}` : `${label} in (${values.join(',')})`,
  };
}
