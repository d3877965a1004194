/** The head's ports. Once its container lists any, the operator adds none of its defaults but `metrics`. */
import type { RayKind } from '../../model/objects.ts';
import { joinLast } from '../../util/format.ts';
import { duplicates, Field } from '../field.ts';
import { isDns1123Label, parseInteger } from '../formats.ts';
import { clusterToRun } from '../pods.ts';
import { type Rule, withDetail } from '../rule.ts';
import type { ClusterView, ObjectView } from '../views.ts';
import { readEmbedded } from '../yaml/embedded.ts';

const DEFAULT_PORTS = { 'gcs-server': 6379, client: 10_001, dashboard: 8265, serve: 8000 };
const METRICS_PORT = 8080;
const SERVICE_TYPES = ['ClusterIP', 'NodePort', 'LoadBalancer'];

interface Port {
  readonly name: string;
  readonly number: number;
  /** Undefined for one that the operator adds. */
  readonly field?: Field;
}

/** The ports of the head Service: first those that the operator derives, then those of `headService`. */
function servicePorts({ head }: ClusterView): Port[] {
  const read = (field: Field): Port => ({
    name: field.get('name').text,
    number: field.get('containerPort').numberOr(field.get('port').number),
    field,
  });
  const listed = head.container.get('ports').items.map(read);
  const derived =
    listed.length > 0 ? listed : Object.entries(DEFAULT_PORTS).map(([name, number]) => ({ name, number }));
  const metrics = derived.some(({ name }) => name === 'metrics')
    ? []
    : [{ name: 'metrics', number: METRICS_PORT }];
  return [...metrics, ...derived, ...head.spec.get('headService', 'spec', 'ports').items.map(read)];
}

const listedPorts = ({ head }: ClusterView): Field => head.container.get('ports');

const isKind = ({ root }: ObjectView, kind: RayKind): boolean => root.get('kind').text === kind;

function listeningPort({ head }: ClusterView, parameter: string, fallback: number): number {
  const { text } = head.startParams.get(parameter);
  return text === '' ? fallback : parseInteger(text);
}

/** A headless Service leads straight to the Pod, on any port. */
function isHeadless({ head }: ClusterView): boolean {
  const custom = head.spec.get('headService');
  return custom.isSet
    ? custom.get('spec', 'clusterIP').text === 'None'
    : ['', 'ClusterIP'].includes(head.spec.get('serviceType').text);
}

function servePort(object: ObjectView): number {
  const config = new Field(readEmbedded(object.spec.get('serveConfigV2').text));
  return config.isSet ? config.get('http_options', 'port').numberOr(DEFAULT_PORTS.serve) : NaN;
}

/** For an object whose cluster will run. */
const onCluster =
  (check: (cluster: ClusterView, object: ObjectView) => ReturnType<Rule<ObjectView>['check']>) =>
  (object: ObjectView) => {
    const cluster = clusterToRun(object);
    return cluster && check(cluster, object);
  };

export const portRules: readonly Rule<ObjectView>[] = [
  {
    id: 'port-duplicate',
    by: { pod: '1.1' },
    message: 'the head Service would have this port twice, so it is refused and no Pod is made',
    fix: `Name port ${METRICS_PORT} metrics, or use another. In headService, list no port that the container has, or that is a default.`,
    check: onCluster((cluster) => {
      const ports = servicePorts(cluster).filter(
        ({ field }) => field?.get('protocol').text !== 'UDP' || !field.get('port').isSet,
      );
      const twice = [
        ...duplicates(ports, ({ number }) => String(number || '')),
        ...duplicates(ports, ({ name }) => name),
      ];
      // A name or a number that the container alone has twice is reported by another rule.
      const isClash = ({ number, field }: Port) => number === METRICS_PORT || field?.get('port').isSet;
      return [...new Set(twice)].filter(isClash).map(({ field }) => field);
    }),
  },
  {
    id: 'head-service',
    by: { pod: '1.1' },
    message: 'the API server refuses the head Service, so no Pod is made',
    fix: 'Correct it.',
    check: onCluster(({ head }) => {
      const custom = head.spec.get('headService');
      const name = custom.get('metadata', 'name');
      const type = custom.get('spec', 'type').ifNonEmpty ?? head.spec.get('serviceType');
      return [
        withDetail(
          type,
          !SERVICE_TYPES.includes(type.text || 'ClusterIP') &&
            `its type must be ${joinLast(SERVICE_TYPES, ' or ')}`,
        ),
        withDetail(
          name,
          name.text !== '' &&
            !isDns1123Label(name.text) &&
            'its name takes lower-case letters, digits and inner hyphens',
        ),
        ...custom
          .get('spec', 'ports')
          .items.map((port) =>
            withDetail(port, port.get('name').text === '' && 'each of its ports needs a name'),
          ),
      ];
    }),
  },
  {
    id: 'port-dashboard',
    by: { ray: '1.1' },
    message: 'the head has no port named dashboard, so the operator never reaches Ray',
    fix: 'Add { name: dashboard, containerPort: 8265 }, or list no ports at all.',
    check: onCluster(
      (cluster, object) =>
        !isKind(object, 'RayCluster') &&
        !servicePorts(cluster).some(({ name }) => name === 'dashboard') &&
        listedPorts(cluster),
    ),
  },
  {
    id: 'port-serve',
    by: { ray: '1.1' },
    message: 'the head has no port named serve, so the operator makes no Service for Ray Serve',
    fix: 'Add { name: serve, containerPort: 8000 }, or list no ports at all.',
    check: onCluster((cluster, object) => {
      const { items } = listedPorts(cluster);
      const lacksPort = items.length > 0 && !items.some((port) => /^serve($|-)/.test(port.get('name').text));
      const needsPort = isKind(object, 'RayService')
        ? !object.spec.get('serveService', 'spec', 'ports').ifNonEmpty
        : isKind(object, 'RayCluster') &&
          cluster.annotations.get('ray.io/enable-serve-service').text === 'true';
      return needsPort && lacksPort && listedPorts(cluster);
    }),
  },
  {
    id: 'port-gcs',
    by: { ray: '1.1' },
    message: "the head Service lacks the port of Ray's GCS, so no worker can join",
    fix: 'Add { name: gcs-server, containerPort: 6379 }, or the port that rayStartParams gives.',
    check: onCluster((cluster) => {
      const port = listeningPort(cluster, 'port', DEFAULT_PORTS['gcs-server']);
      const isMissing = port > 0 && !servicePorts(cluster).some(({ number }) => number === port);
      return (
        isMissing &&
        cluster.workers.some(({ startParams }) => !startParams.get('address').isSet) &&
        !isHeadless(cluster) &&
        listedPorts(cluster)
      );
    }),
  },
  {
    id: 'port-mismatch',
    by: { advice: '1.1' },
    message: 'a Service will point at a port on which Ray does not listen',
    fix: 'Make them agree: the dashboard listens on dashboard-port of rayStartParams, and Serve on http_options.port.',
    check: onCluster((cluster, object) => {
      const listening = new Map([
        ['dashboard', listeningPort(cluster, 'dashboard-port', DEFAULT_PORTS.dashboard)],
      ]);
      if (isKind(object, 'RayService') && !object.spec.get('serveService', 'spec', 'ports').isSet)
        listening.set('serve', servePort(object));
      return servicePorts(cluster).map(({ name, number, field }) => {
        const actual = listening.get(name) ?? NaN;
        const at = field?.get('containerPort') ?? listedPorts(cluster);
        return withDetail(
          at,
          actual > 0 && actual !== number && `${name} is ${number}, and Ray listens on ${actual}`,
        );
      });
    }),
  },
];
