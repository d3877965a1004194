/** The Ingresses that lead to an object. They are read, and never written. */
import type { Ingress, RayObject, Service } from '../../model/objects.ts';
import type { IngressReport } from '../../model/report.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { readRecord } from '../stored.ts';
import { family } from '../tree.ts';
import { addressesOf } from './exposure.ts';

/** The names of the Services that it routes to. */
export function backendsOf({ spec }: Ingress): string[] {
  const paths = (spec.rules ?? []).flatMap((rule) => rule.http?.paths ?? []);
  const backends = [spec.defaultBackend, ...paths.map(({ backend }) => backend)];
  return [...new Set(backends.flatMap((backend) => backend?.service?.name ?? []))];
}

/** The Services that an object has when it runs, though a suspension may have deleted them. */
export function suspendedServiceNames(object: RayObject): string[] {
  const { name } = object.metadata;
  if (object.kind !== 'RayService') return readRecord(object).value?.services.map((each) => each.name) ?? [];
  return [`${name}-head-svc`, object.spec.serveService?.metadata?.name ?? `${name}-serve-svc`];
}

export const allIngresses = (snapshot: Snapshot): Ingress[] => [
  ...new Set(family(snapshot).flatMap(({ ingresses }) => ingresses)),
];

export const ingressRoutingTo = (service: Service, ingresses: readonly Ingress[]): Ingress | undefined =>
  ingresses.find((ingress) => backendsOf(ingress).includes(service.metadata.name));

export const ingressReports = (snapshot: Snapshot): IngressReport[] =>
  allIngresses(snapshot)
    .map((ingress) => ({ name: ingress.metadata.name, addresses: addressesOf(ingress) }))
    .toSorted((a, b) => (a.name < b.name ? -1 : 1));
