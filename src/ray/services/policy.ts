/** What a `--services` policy does with one Service. */
import type { Ingress, RayCluster, Service } from '../../model/objects.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import type { ReleaseRecord, ServicePolicy } from '../../model/stored.ts';
import { labelOf, refOf } from '../meta.ts';
import { Label } from '../names.ts';
import { wantsBalancer, whyProtected } from './clouds.ts';
import { isExposed } from './exposure.ts';
import { allIngresses, ingressRoutingTo } from './ingresses.ts';
import { unreleased } from './release.ts';

export type Treatment =
  | { readonly todo: 'release' | 'delete'; readonly why?: undefined }
  | { readonly todo?: undefined; readonly why: string };

/** The operator never updates a Service, so one that it made anew could differ from the live one. */
function wouldComeBackExposed(service: Service, { spec }: RayCluster): boolean {
  const { serviceType, headService } = spec.headGroupSpec ?? {};
  if (labelOf(service, Label.nodeType) !== 'head')
    return labelOf(service, Label.serve) !== undefined && isExposed({ type: serviceType });
  const fromSpec = {
    annotations: { ...spec.headServiceAnnotations, ...headService?.metadata?.annotations },
    spec: { type: headService?.spec?.type || serviceType },
  };
  return isExposed(fromSpec.spec) || wantsBalancer(fromSpec);
}

/** Why deleting the Service would harm more than its owner, if it would. */
export function whyNeeded(service: Service, ingresses: readonly Ingress[]): string | undefined {
  const ingress = ingressRoutingTo(service, ingresses);
  const manifest = unreleased(service, undefined);
  return (wantsBalancer(manifest) && whyProtected(service)) || (ingress && `${refOf(ingress)} routes to it`);
}

/** A released Service is judged as it was before, so that the answer does not change once it is acted on. */
export function treatmentOf(
  service: Service,
  snapshot: Snapshot,
  policy: ServicePolicy,
  release: ReleaseRecord | undefined,
): Treatment {
  const byPolicy = { why: `by --services=${policy}` };
  if (policy === 'keep') return byPolicy;
  if (policy === 'delete') return { todo: 'delete' };

  const whole = unreleased(service, release);
  const hasBalancer = wantsBalancer(whole);
  const protection = hasBalancer && whyProtected(service);
  if (protection) return { why: protection };
  const ingress = ingressRoutingTo(service, allIngresses(snapshot));
  if (ingress) return hasBalancer ? { todo: 'release' } : { why: `${refOf(ingress)} routes to it` };

  // Only a RayCluster's Services come back when deleted, which is why `auto` releases the exposed ones.
  const { object } = snapshot;
  const comesBack = object.kind === 'RayCluster';
  if (isExposed(whole.spec)) return { todo: comesBack || policy === 'release' ? 'release' : 'delete' };
  if (hasBalancer) return { todo: 'release' };
  if (policy === 'release') return byPolicy;
  return comesBack && wouldComeBackExposed(service, object)
    ? { why: "the operator would recreate it exposed, as the cluster's spec now asks" }
    : { todo: 'delete' };
}
