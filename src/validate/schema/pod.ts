/** Pod templates, down to the level at which mistakes in indentation or quoting are common. */
import {
  added,
  boolean,
  each,
  int32,
  int64,
  list,
  map,
  object,
  opaque,
  opaqueList,
  quantity,
  required,
  string,
  stringMap,
  strings,
} from './shape.ts';

export const env = list(object({ name: required(string), value: string, valueFrom: opaque }));

export const resources = object({ claims: opaqueList, limits: map(quantity), requests: map(quantity) });

export const volumeMounts = list(
  object({
    ...each('name mountPath', required(string)),
    ...each('mountPropagation recursiveReadOnly subPath subPathExpr', string),
    bindMountOptions: strings,
    readOnly: boolean,
  }),
);

const container = object({
  name: required(string),
  env,
  resources,
  volumeMounts,
  ports: list(
    object({ containerPort: required(int32), hostPort: int32, ...each('hostIP name protocol', string) }),
  ),
  ...each('args command', strings),
  ...each('image imagePullPolicy restartPolicy workingDir', string),
  ...each('terminationMessagePath terminationMessagePolicy', string),
  ...each('stdin stdinOnce tty', boolean),
  ...each('lifecycle livenessProbe readinessProbe securityContext startupProbe', opaque),
  ...each('envFrom resizePolicy restartPolicyRules volumeDevices', opaqueList),
});

const podSpec = object({
  containers: required(list(container)),
  initContainers: list(container),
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
  ...each('affinity dnsConfig os schedulingGroup securityContext', opaque),
  ...each('ephemeralContainers evictionResponders hostAliases imagePullSecrets readinessGates', opaqueList),
  ...each('resourceClaims schedulingGates tolerations topologySpreadConstraints volumes', opaqueList),
});

export const templateMetadata = object({
  ...each('name namespace', string),
  ...each('annotations labels', stringMap),
  finalizers: strings,
});

export const podTemplate = object({ metadata: templateMetadata, spec: podSpec });

export const service = object({
  ...each('apiVersion kind', string),
  ...each('spec status', opaque),
  metadata: templateMetadata,
});
