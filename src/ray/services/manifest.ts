/** Recording a Service before it is deleted, and bringing it back from the record. */
import { isDeepStrictEqual } from 'node:util';
import type { RayCluster, Service, ServicePort, ServiceSpec, Strings } from '../../model/objects.ts';
import type { Patch } from '../../model/plan.ts';
import type { RecordedService, ServiceManifest } from '../../model/stored.ts';
import { managersOf } from '../meta.ts';
import { Annotation, IDENTITY_LABELS, Label, Manager } from '../names.ts';
import { pick } from '../stored.ts';
import { EXPOSURE_FIELDS, samePort, unreleased } from './exposure.ts';

/** Never `externalIPs` or `externalName`: a forged record could use them to intercept traffic. */
const RESTORED_FIELDS = [
  ...EXPOSURE_FIELDS,
  'selector',
  'sessionAffinity',
  'sessionAffinityConfig',
  'publishNotReadyAddresses',
  'internalTrafficPolicy',
  'trafficDistribution',
  'ipFamilyPolicy',
  'ipFamilies',
] as const;

const listedPort = ({
  name,
  port,
  protocol,
  appProtocol,
  targetPort,
  nodePort,
}: ServicePort): ServicePort => ({
  name,
  port,
  protocol,
  appProtocol,
  targetPort,
  nodePort,
});

function listedSpec(spec: ServiceSpec): ServiceSpec {
  const listed = {
    ...pick(spec, RESTORED_FIELDS),
    ports: spec.ports?.map(listedPort),
    clusterIP: spec.clusterIP === 'None' ? 'None' : undefined,
  };
  // As it will read back from the record: without the undefined fields.
  return JSON.parse(JSON.stringify(listed)) as ServiceSpec;
}

/** Why a record could not bring this Service back whole, if it could not. */
export function whyUnrestorable({ spec }: Service): string | undefined {
  if (spec.externalIPs?.length) return 'its externalIPs would not be restored';
  return spec.type === 'ExternalName' ? 'its externalName would not be restored' : undefined;
}

export function recordOf(service: Service): RecordedService {
  const { annotations, spec } = unreleased(service);
  const { name, uid, labels = {} } = service.metadata;
  return { name, uid, manifest: { labels, annotations, spec: listedSpec(spec) } };
}

/** The recorded manifest, made unable to select another cluster's Pods or pass for its Service. */
function confined({ manifest }: RecordedService, cluster: RayCluster): ServiceManifest {
  const { name } = cluster.metadata;
  const identity = IDENTITY_LABELS.filter((key) => key in manifest.labels);
  const { [Annotation.released]: _, ...annotations } = manifest.annotations;
  return {
    labels: { ...manifest.labels, ...Object.fromEntries(identity.map((key) => [key, name])) },
    annotations,
    spec: { ...listedSpec(manifest.spec), selector: { ...manifest.spec.selector, [Label.cluster]: name } },
  };
}

export function serviceFrom(recorded: RecordedService, cluster: RayCluster) {
  const { labels, annotations, spec } = confined(recorded, cluster);
  const { name, namespace, uid } = cluster.metadata;
  const owner = {
    apiVersion: 'ray.io/v1',
    kind: cluster.kind,
    name,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: recorded.name, namespace, labels, annotations, ownerReferences: [owner] },
    spec,
  };
}

/** What a recreated Service lost; undefined if nothing. What someone has set on it since then stays. */
export function mendPatch(
  service: Service,
  recorded: RecordedService,
  cluster: RayCluster,
): Patch | undefined {
  const saved = confined(recorded, cluster);
  const editedSince = (...path: string[]) =>
    managersOf(service, ...path).some(
      ({ manager }) => manager !== Manager.operator && manager !== Manager.plugin,
    );
  const lost = <T extends object>(was: T, is: T | undefined, ...path: string[]) =>
    Object.fromEntries(
      Object.entries(was).filter(([key, value]) => {
        const now = is?.[key as keyof T];
        return now === undefined || !(isDeepStrictEqual(now, value) || editedSince(...path, `f:${key}`));
      }),
    );

  const livePorts = listedSpec(service.spec).ports ?? [];
  const savedPorts = (saved.spec.ports ?? []).map((port) => {
    const live = livePorts.find((each) => samePort(each, port));
    const key = `k:${JSON.stringify({ port: live?.port, protocol: live?.protocol })}`;
    return live && editedSince('f:spec', 'f:ports', key) ? live : port;
  });
  const clashes = (a: ServicePort, b: ServicePort) =>
    samePort(a, b) || (a.port === b.port && a.protocol === b.protocol);
  const ports = [
    ...savedPorts,
    ...livePorts.filter((live) => !savedPorts.some((port) => clashes(port, live))),
  ];
  const portsLost = ports.some((port) => !livePorts.some((live) => isDeepStrictEqual(live, port)));

  const labels: Strings = lost(saved.labels, service.metadata.labels, 'f:metadata', 'f:labels');
  const annotations: Strings = lost(
    saved.annotations,
    service.metadata.annotations,
    'f:metadata',
    'f:annotations',
  );
  // The API server lets nobody change a health check port once there is one.
  const mutable = RESTORED_FIELDS.filter((field) => field !== 'healthCheckNodePort' || !service.spec[field]);
  const spec = { ...lost(pick(saved.spec, mutable), service.spec, 'f:spec'), ...(portsLost && { ports }) };
  const nothingLost = [labels, annotations, spec].every((part) => Object.keys(part).length === 0);
  return nothingLost ? undefined : { metadata: { labels, annotations }, spec };
}
