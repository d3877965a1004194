/**
 * What load-balancer controllers need from a Service. A controller tears down from the Service as it is
 * after our patch, and finds the balancer by its annotations, so every annotation stays unless a row says not.
 */
import type { Service, Strings } from '../../model/objects.ts';
import { managersOf } from './managed-fields.ts';

interface Controller {
  /** It holds a finalizer that begins like this until the balancer is gone. */
  readonly finalizer?: string;
  /** Whether the annotations make it keep a balancer, whatever the Service's type. */
  readonly ignoresType?: (annotations: Strings) => boolean;
  /** The annotation that a release must remove, if the Service has one. */
  readonly removedOnRelease?: (annotations: Strings) => string | undefined;
  /** Why the balancer must not be torn down, if it must not. */
  readonly whyProtected?: (annotations: Strings) => string | undefined;
  /** Whether the balancer outlives its Service. */
  readonly isDisowned?: (annotations: Strings) => boolean;
  /** An annotation in which it stores the balancer's ID. It never clears it, and fails on a dead one. */
  readonly idAnnotation?: string;
}

const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';
const AWS = 'service.beta.kubernetes.io/aws-load-balancer';

const CONTROLLERS: Readonly<Record<string, Controller>> = {
  'Kubernetes service controller': {
    finalizer: 'service.kubernetes.io/load-balancer-cleanup',
    // The API server allows it only on a LoadBalancer.
    removedOnRelease: (annotations) => (SOURCE_RANGES in annotations ? SOURCE_RANGES : undefined),
  },
  'AWS Load Balancer Controller': {
    finalizer: 'service.k8s.aws/resources',
    ignoresType: ({ [`${AWS}-type`]: type, [`${AWS}-nlb-target-type`]: targetType }) =>
      type === 'nlb-ip' || (type === 'external' && targetType !== undefined),
    // The value `nlb` must stay: without it, AWS's cloud provider looks only for a classic balancer.
    removedOnRelease: ({ [`${AWS}-type`]: type }) =>
      type === 'external' || type === 'nlb-ip' ? `${AWS}-type` : undefined,
    whyProtected: ({ [`${AWS}-attributes`]: attributes = '' }) =>
      /(^|,)\s*deletion_protection\.enabled\s*=\s*true\s*(,|$)/i.test(attributes)
        ? 'its load balancer has deletion protection'
        : undefined,
  },
  GKE: { finalizer: 'gke.networking.io/l4-' },
  DigitalOcean: {
    isDisowned: ({ 'service.kubernetes.io/do-loadbalancer-disown': disown = '' }) =>
      /^(1|t|true)$/i.test(disown),
  },
  OpenStack: { idAnnotation: 'loadbalancer.openstack.org/load-balancer-id' },
};

const ROWS = Object.values(CONTROLLERS);

/** A Service, or the manifest of one. */
export interface ServiceOrManifest {
  readonly annotations?: Strings;
  readonly spec: { readonly type?: string };
}

export const wantsLoadBalancer = ({ annotations = {}, spec }: ServiceOrManifest): boolean =>
  spec.type === 'LoadBalancer' || ROWS.some((row) => row.ignoresType?.(annotations));

export const isLoadBalancer = ({ metadata, spec }: Service): boolean =>
  wantsLoadBalancer({ annotations: metadata.annotations, spec });

export const cloudFinalizers = ({ metadata }: Service): string[] =>
  (metadata.finalizers ?? []).filter((name) =>
    ROWS.some((row) => row.finalizer && name.startsWith(row.finalizer)),
  );

/** Whether it costs a load balancer: it asks for one, or a cloud has not finished deleting it. */
export const holdsLoadBalancer = (service: Service): boolean =>
  isLoadBalancer(service) || cloudFinalizers(service).length > 0;

/** The API server lets no other type of Service show an address, even if it has a balancer. */
export const canShowAddress = ({ spec }: Service): boolean => spec.type === 'LoadBalancer';

export const awaitsAddress = (service: Service): boolean =>
  canShowAddress(service) && !service.status?.loadBalancer?.ingress?.length;

export const annotationsRemovedOnRelease = (annotations: Strings): string[] =>
  ROWS.flatMap((row) => row.removedOnRelease?.(annotations) ?? []);

export const isDisowned = ({ metadata }: Service): boolean =>
  ROWS.some((row) => row.isDisowned?.(metadata.annotations ?? {}));

export const whyProtected = (service: Service): string | undefined =>
  isDisowned(service)
    ? 'its load balancer is disowned'
    : ROWS.map((row) => row.whyProtected?.(service.metadata.annotations ?? {})).find(Boolean);

/** The ID annotations that go stale with the balancer. One that a user wrote names a shared balancer, which stays. */
export function controllerWrittenIds(service: Service): string[] {
  const isControllers = (key: string) =>
    managersOf(service, 'f:metadata', 'f:annotations', `f:${key}`).some(({ manager = '' }) =>
      /openstack|cloud-controller-manager/.test(manager),
    );
  return ROWS.flatMap((row) => row.idAnnotation ?? []).filter(isControllers);
}
