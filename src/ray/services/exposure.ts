/** Releasing a Service, and undoing that. */
import type { Service, ServicePort, ServiceSpec, Strings } from '../../model/objects.ts';
import type { Patch } from '../../model/plan.ts';
import type { ReleaseRecord } from '../../model/stored.ts';
import { Annotation } from '../names.ts';
import { pick, readRelease } from '../stored.ts';

/** With the node ports, all that ties a Service to the outside. */
export const EXPOSURE_FIELDS = [
  'type',
  'externalTrafficPolicy',
  'healthCheckNodePort',
  'allocateLoadBalancerNodePorts',
  'loadBalancerSourceRanges',
  'loadBalancerClass',
  'loadBalancerIP',
] as const;

/** Some controllers keep a load balancer for as long as these annotations stay, whatever the type. */
const CLOUD_PREFIXES = [
  'service.beta.kubernetes.io/',
  'service.kubernetes.io/',
  'cloud.google.com/',
  'networking.gke.io/',
  'metallb.universe.tf/',
  'metallb.io/',
];

const cloudAnnotations = (annotations: Strings = {}): Strings =>
  Object.fromEntries(
    Object.entries(annotations).filter(([key]) => CLOUD_PREFIXES.some((prefix) => key.startsWith(prefix))),
  );

const removing = (fields: object) => Object.fromEntries(Object.keys(fields).map((key) => [key, null]));

export const isExposed = ({ type }: ServiceSpec): boolean => type === 'LoadBalancer' || type === 'NodePort';

export const addressesOf = (service: Service): string[] =>
  (service.status?.loadBalancer?.ingress ?? []).flatMap(({ ip, hostname }) => ip || hostname || []);

/** A port's name is unique within a Service; only a single port may have none. */
export const samePort = (a: ServicePort, b: ServicePort): boolean => (a.name ?? '') === (b.name ?? '');

export function releasePatch(service: Service): Patch {
  // If something has exposed it again in part, the earlier record still holds the rest.
  const whole = unreleased(service);
  const annotations = cloudAnnotations(service.metadata.annotations);
  const exposure = pick(service.spec, EXPOSURE_FIELDS);
  const record: ReleaseRecord = {
    version: 1,
    uid: service.metadata.uid,
    annotations: cloudAnnotations(whole.annotations),
    spec: {
      ...pick(whole.spec, EXPOSURE_FIELDS),
      ports: service.spec.ports?.map(({ name, port, nodePort }) => ({ name, port, nodePort })),
    },
    addresses: addressesOf(service),
  };
  return {
    metadata: { annotations: { ...removing(annotations), [Annotation.released]: JSON.stringify(record) } },
    // The API server drops the node ports itself.
    spec: { ...removing(exposure), type: 'ClusterIP' },
  };
}

/** The annotations and spec that the Service would have if it were not released. */
export function unreleased(service: Service): { annotations: Strings; spec: ServiceSpec } {
  const { [Annotation.released]: _, ...live } = service.metadata.annotations ?? {};
  const record = readRelease(service).value;
  if (!record) return { annotations: live, spec: service.spec };
  const annotations = { ...cloudAnnotations(record.annotations), ...live };
  if (isExposed(service.spec)) {
    // Exposed again by hand. Above all, it must not stay without its source ranges.
    const lost =
      service.spec.type === record.spec.type
        ? pick(record.spec, ['loadBalancerSourceRanges', 'loadBalancerIP'])
        : {};
    return { annotations, spec: { ...lost, ...service.spec } };
  }
  const ports = service.spec.ports?.map((port) => ({
    ...port,
    nodePort: record.spec.ports?.find((saved) => samePort(saved, port))?.nodePort,
  }));
  return { annotations, spec: { ...service.spec, ...pick(record.spec, EXPOSURE_FIELDS), ports } };
}

export function unreleasePatch(service: Service): Patch {
  const { annotations, spec } = unreleased(service);
  return {
    metadata: { annotations: { ...cloudAnnotations(annotations), [Annotation.released]: null } },
    spec: pick(spec, [...EXPOSURE_FIELDS, 'ports']),
  };
}

/** The spec without the node port that the API server's refusal names; undefined if it names none. */
export function withoutTakenPort(spec: ServiceSpec, refusal: string): ServiceSpec | undefined {
  if (spec.healthCheckNodePort && /health ?check ?node ?port/i.test(refusal)) {
    return { ...spec, healthCheckNodePort: undefined };
  }
  const index = Number(/ports\[(\d+)\]\.nodePort/.exec(refusal)?.[1]);
  const taken = spec.ports?.[index];
  return taken?.nodePort
    ? { ...spec, ports: spec.ports?.with(index, { ...taken, nodePort: undefined }) }
    : undefined;
}

export const nodePortsOf = (spec: ServiceSpec): number[] =>
  [...(spec.ports ?? []).map(({ nodePort }) => nodePort), spec.healthCheckNodePort].flatMap(
    (port) => port || [],
  );
