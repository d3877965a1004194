/** Pod templates and Services, down to the level at which mistakes in indentation or quoting are common. */
import { container, resources, securityFields } from './container.ts';
import {
  added,
  boolean,
  each,
  int32,
  int64,
  intOrString,
  keyedList,
  list,
  map,
  object,
  opaque,
  opaqueList,
  quantity,
  required,
  type Shape,
  string,
  stringMap,
  strings,
} from './shape.ts';

const projection = { defaultMode: int32, defaultUser: int64, items: opaqueList, optional: boolean };

const volume = object({
  name: required(string),
  configMap: object({ ...projection, name: string }),
  secret: object({ ...projection, secretName: string }),
  emptyDir: object({ medium: string, mode: int32, sizeLimit: quantity }),
  hostPath: object({ path: required(string), type: string }),
  persistentVolumeClaim: object({ claimName: required(string), readOnly: boolean }),
  nfs: object({ ...each('path server', required(string)), readOnly: boolean }),
  csi: object({
    driver: required(string),
    fsType: string,
    nodePublishSecretRef: opaque,
    readOnly: boolean,
    volumeAttributes: stringMap,
  }),
  ...each(
    'awsElasticBlockStore azureDisk azureFile cephfs cinder downwardAPI ephemeral fc flexVolume',
    opaque,
  ),
  ...each(
    'flocker gcePersistentDisk gitRepo glusterfs image iscsi photonPersistentDisk portworxVolume',
    opaque,
  ),
  ...each('projected quobyte rbd scaleIO storageos vsphereVolume', opaque),
});

const requirements = list(object({ ...each('key operator', required(string)), values: strings }));
const labelSelector = object({ matchExpressions: requirements, matchLabels: stringMap });
const nodeSelectorTerm = object(each('matchExpressions matchFields', requirements));

const podAffinityTerm = object({
  topologyKey: required(string),
  ...each('labelSelector namespaceSelector', labelSelector),
  ...each('matchLabelKeys mismatchLabelKeys namespaces', strings),
});

const affinityOf = (requirement: Shape, preference: Record<string, Shape>) =>
  object({
    requiredDuringSchedulingIgnoredDuringExecution: requirement,
    preferredDuringSchedulingIgnoredDuringExecution: list(object({ weight: required(int32), ...preference })),
  });

const affinity = object({
  nodeAffinity: affinityOf(object({ nodeSelectorTerms: required(list(nodeSelectorTerm)) }), {
    preference: required(nodeSelectorTerm),
  }),
  ...each(
    'podAffinity podAntiAffinity',
    affinityOf(list(podAffinityTerm), { podAffinityTerm: required(podAffinityTerm) }),
  ),
});

const podSpec = object({
  containers: required(keyedList('name', container)),
  initContainers: keyedList('name', container),
  volumes: keyedList('name', volume),
  affinity,
  tolerations: list(object({ ...each('effect key operator value', string), tolerationSeconds: int64 })),
  imagePullSecrets: keyedList('name', object({ name: string })),
  hostAliases: keyedList('ip', object({ ip: required(string), hostnames: strings })),
  topologySpreadConstraints: keyedList({ topologyKey: '', whenUnsatisfiable: '' }, opaque),
  securityContext: object({
    ...securityFields,
    fsGroup: int64,
    supplementalGroups: list(int64),
    sysctls: opaqueList,
    ...each('fsGroupChangePolicy seLinuxChangePolicy supplementalGroupsPolicy', string),
  }),
  nodeSelector: stringMap,
  overhead: map(quantity),
  priority: int32,
  resources,
  workloadRef: added('1.6', opaque, '1.6'),
  ...each('activeDeadlineSeconds terminationGracePeriodSeconds', int64),
  ...each('dnsPolicy hostname hostnameOverride nodeName preemptionPolicy priorityClassName', string),
  ...each('restartPolicy runtimeClassName schedulerName serviceAccount serviceAccountName subdomain', string),
  ...each('automountServiceAccountToken enableServiceLinks setHostnameAsFQDN shareProcessNamespace', boolean),
  ...each('hostIPC hostNetwork hostPID hostUsers', boolean),
  ...each('dnsConfig os schedulingGroup', opaque),
  ...each('ephemeralContainers evictionResponders resourceClaims schedulingGates', keyedList('name', opaque)),
  readinessGates: opaqueList,
});

export const templateMetadata = object({
  ...each('name namespace', string),
  ...each('annotations labels', stringMap),
  finalizers: strings,
});

export const podTemplate = object({ metadata: templateMetadata, spec: podSpec });

const serviceSpec = object({
  ports: keyedList(
    { port: '', protocol: 'TCP' },
    object({
      port: required(int32),
      nodePort: int32,
      targetPort: intOrString,
      ...each('appProtocol name protocol', string),
    }),
  ),
  selector: stringMap,
  healthCheckNodePort: int32,
  sessionAffinityConfig: opaque,
  ...each('allocateLoadBalancerNodePorts publishNotReadyAddresses', boolean),
  ...each('clusterIPs externalIPs ipFamilies loadBalancerSourceRanges', strings),
  ...each('clusterIP externalName externalTrafficPolicy internalTrafficPolicy ipFamilyPolicy', string),
  ...each('loadBalancerClass loadBalancerIP sessionAffinity trafficDistribution type', string),
});

export const service = object({
  ...each('apiVersion kind', string),
  spec: serviceSpec,
  status: opaque,
  metadata: templateMetadata,
});
