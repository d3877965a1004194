/** A container, as the CRDs of KubeRay 1.8 describe it. */
import {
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
  string,
  strings,
} from './shape.ts';

const keySelector = object({ key: required(string), name: string, optional: boolean });

const envVar = object({
  name: required(string),
  value: string,
  valueFrom: object({
    ...each('configMapKeyRef secretKeyRef', keySelector),
    fieldRef: object({ apiVersion: string, fieldPath: required(string) }),
    resourceFieldRef: object({ containerName: string, divisor: quantity, resource: required(string) }),
    fileKeyRef: opaque,
  }),
});

export const env = list(envVar);

export const envFrom = list(
  object({ prefix: string, ...each('configMapRef secretRef', object({ name: string, optional: boolean })) }),
);

export const resources = object({
  claims: keyedList('name', opaque),
  limits: map(quantity),
  requests: map(quantity),
});

const volumeMount = object({
  ...each('name mountPath', required(string)),
  ...each('mountPropagation recursiveReadOnly subPath subPathExpr', string),
  bindMountOptions: strings,
  readOnly: boolean,
});

export const volumeMounts = list(volumeMount);

const handlers = {
  exec: object({ command: strings }),
  httpGet: object({
    port: required(intOrString),
    httpHeaders: opaqueList,
    ...each('host path protocol scheme', string),
  }),
  tcpSocket: object({ port: required(intOrString), host: string }),
};

const probe = object({
  ...handlers,
  grpc: opaque,
  ...each('failureThreshold initialDelaySeconds periodSeconds successThreshold timeoutSeconds', int32),
  terminationGracePeriodSeconds: int64,
});

/** What a container's security context and a Pod's have in common. */
export const securityFields = {
  ...each('runAsGroup runAsUser', int64),
  runAsNonRoot: boolean,
  ...each('appArmorProfile seLinuxOptions seccompProfile windowsOptions', opaque),
};

export const securityContext = object({
  ...securityFields,
  ...each('allowPrivilegeEscalation privileged readOnlyRootFilesystem', boolean),
  capabilities: object(each('add drop', strings)),
  procMount: string,
});

export const container = object({
  name: required(string),
  env: keyedList('name', envVar),
  envFrom,
  resources,
  securityContext,
  volumeMounts: keyedList('mountPath', volumeMount),
  volumeDevices: keyedList('devicePath', opaque),
  ports: keyedList(
    { containerPort: '', protocol: 'TCP' },
    object({ containerPort: required(int32), hostPort: int32, ...each('hostIP name protocol', string) }),
  ),
  lifecycle: object({
    ...each('postStart preStop', object({ ...handlers, sleep: opaque })),
    stopSignal: string,
  }),
  ...each('livenessProbe readinessProbe startupProbe', probe),
  ...each('args command', strings),
  ...each('image imagePullPolicy restartPolicy workingDir', string),
  ...each('terminationMessagePath terminationMessagePolicy', string),
  ...each('stdin stdinOnce tty', boolean),
  ...each('resizePolicy restartPolicyRules', opaqueList),
});
