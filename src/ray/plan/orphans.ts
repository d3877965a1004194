/** `cleanup --orphans`: the one case in which labels, not owners, say what may be deleted. */
import type { Pod, Service } from '../../model/objects.ts';
import type { CleanupRequest } from '../../model/request.ts';
import type { Orphans, RayName } from '../../model/snapshot.ts';
import { span } from '../../words.ts';
import { createdAt, isDeleting, labelOf, refOf } from '../meta.ts';
import { isRayKind, Label } from '../names.ts';
import { whyStillThere } from '../pods.ts';
import { whyNeeded } from '../services/policy.ts';
import { terminating } from '../services/states.ts';
import { freeable, gapIn, holdings } from '../tree.ts';
import { deleting } from './actions.ts';
import type { Draft } from './draft.ts';
import { warnIfDisowned } from './teardown.ts';

/** The Ray object that KubeRay's labels name on an ownerless Pod or Service. `ray.io/cluster` alone is not enough. */
export function formerOwnerOf(object: Pod | Service): RayName | undefined {
  const { namespace, ownerReferences = [] } = object.metadata;
  if (ownerReferences.length > 0) return undefined;
  const [cluster, nodeType] = [labelOf(object, Label.cluster), labelOf(object, Label.nodeType)];
  const ofCluster = (name?: string): RayName | undefined =>
    name ? { kind: 'RayCluster', namespace, name } : undefined;
  if (object.kind === 'Pod')
    return nodeType === 'head' || nodeType === 'worker' ? ofCluster(cluster) : undefined;

  if (cluster && nodeType === 'head') return ofCluster(cluster);
  const [kind = '', name] = [labelOf(object, Label.originKind), labelOf(object, Label.originName)];
  return name && isRayKind(kind) ? { kind, namespace, name } : ofCluster(labelOf(object, Label.headless));
}

export function planOrphans(draft: Draft<Orphans>, request: CleanupRequest): void {
  const { owner, pods, services, otherPods, ingresses } = draft.snapshot;
  if (!draft.sees('Pod', gapIn(draft.snapshot, 'Pod', 'Service'))) return;
  if (pods.length + services.length === 0) return;
  const youngest = draft.now - Math.max(...[...pods, ...services].map(createdAt));
  if (youngest < request.olderThan) {
    return void draft.end(
      'skipped',
      `its orphans are only ${span(Math.max(0, youngest))} old; see --older-than`,
    );
  }
  const answer = draft.ask({ about: 'owner', owner });
  if (!answer) return;
  if (answer.state === 'exists')
    return void draft.end('skipped', 'it exists, so what has its labels is no orphan');
  if (answer.state === 'unread')
    return void draft.end('skipped', `it is not known to be gone: ${answer.why}`);

  // Deleting only what was seen spares an orphan that something has adopted since.
  const why = `${refOf(owner)} is gone`;
  for (const pod of pods) {
    if (isDeleting(pod)) draft.wait(refOf(pod), whyStillThere(pod, draft.now));
    else draft.insist(deleting(pod, { why, frees: holdings([pod], []) }));
  }
  if (request.services === 'keep' || request.services === 'release' || !draft.passes(pods.length === 0))
    return;
  if (otherPods[0] && services.length > 0) {
    const inUse = `its Services still select ${refOf(otherPods[0])}, and stay`;
    if (draft.ever('pods', pods.length > 0) || draft.memory.attempts.size > 0) draft.say('warning', inUse);
    else draft.end('skipped', inUse);
    return;
  }
  const gap = gapIn(draft.snapshot, 'Ingress');
  if (gap && !gap.lasting) return void draft.sees('Ingress', gap);
  if (gap) draft.say('note', `not checked for Ingresses that route to its Services: ${gap.message}`);
  for (const service of services) {
    const protection = request.services !== 'delete' && whyNeeded(service, ingresses);
    if (!protection) warnIfDisowned(draft, service);
    if (isDeleting(service)) draft.wait(refOf(service), terminating(service).message);
    else if (protection) draft.say('warning', `${refOf(service)} is kept: ${protection}`);
    else draft.insist(deleting(service, { why, frees: freeable([], [service]) }));
  }
}
