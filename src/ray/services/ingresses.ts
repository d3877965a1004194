/** The Ingresses that lead to an object. They are read, and never written. */
import type { Ingress, Service } from '../../model/objects.ts';
import type { IngressReport } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { byName } from '../../util/format.ts';
import { withDescendants } from '../state/tree.ts';
import { addressesOf } from './exposure.ts';

/** The names of the Services that it routes to. */
export function backendsOf({ spec }: Ingress): string[] {
  const paths = (spec.rules ?? []).flatMap((rule) => rule.http?.paths ?? []);
  const backends = [spec.defaultBackend, ...paths.map(({ backend }) => backend)];
  return [...new Set(backends.flatMap((backend) => backend?.service?.name ?? []))];
}

export const allIngresses = (snapshot: Snapshot): Ingress[] => [
  ...new Set(withDescendants(snapshot).flatMap(({ ingresses }) => ingresses)),
];

export const ingressRoutingTo = (service: Service, ingresses: readonly Ingress[]): Ingress | undefined =>
  ingresses.find((ingress) => backendsOf(ingress).includes(service.metadata.name));

export const ingressReports = (snapshot: Snapshot): IngressReport[] =>
  allIngresses(snapshot)
    .map((ingress) => ({ name: ingress.metadata.name, addresses: addressesOf(ingress) }))
    .toSorted(byName);
