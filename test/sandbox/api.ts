import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** Loosely typed on purpose: tests reach into any field, and write objects that are wrong. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: any;
  [field: string]: any;
}

export interface Endpoint {
  server: string;
  /** The server's certificate and the authority that signed it. */
  caFile: string;
}

export interface CallOptions {
  /** The field manager; `sandbox` by default. */
  manager?: string;
  /** Instead of the helper's own; `''` is every namespace. */
  namespace?: string;
  query?: Record<string, string>;
}

const RAY = 'ray.io/v1';
const KUEUE = 'kueue.x-k8s.io/v1beta2';
const RBAC = 'rbac.authorization.k8s.io/v1';
const ADMISSION = 'admissionregistration.k8s.io/v1';

const namespaced = {
  ConfigMap: 'v1',
  Endpoints: 'v1',
  Event: 'v1',
  PersistentVolumeClaim: 'v1',
  Pod: 'v1',
  ResourceQuota: 'v1',
  Secret: 'v1',
  Service: 'v1',
  ServiceAccount: 'v1',
  CronJob: 'batch/v1',
  Job: 'batch/v1',
  EndpointSlice: 'discovery.k8s.io/v1',
  Ingress: 'networking.k8s.io/v1',
  ResourceClaim: 'resource.k8s.io/v1',
  Role: RBAC,
  RoleBinding: RBAC,
  RayCluster: RAY,
  RayCronJob: RAY,
  RayJob: RAY,
  RayService: RAY,
  LocalQueue: KUEUE,
  Workload: KUEUE,
  PodGroup: 'scheduling.volcano.sh/v1beta1',
  Kustomization: 'kustomize.toolkit.fluxcd.io/v1',
  HelmRelease: 'helm.toolkit.fluxcd.io/v2',
};

const clusterScoped = {
  Namespace: 'v1',
  Node: 'v1',
  CustomResourceDefinition: 'apiextensions.k8s.io/v1',
  SubjectAccessReview: 'authorization.k8s.io/v1',
  ClusterRole: RBAC,
  ClusterRoleBinding: RBAC,
  MutatingWebhookConfiguration: ADMISSION,
  ValidatingWebhookConfiguration: ADMISSION,
  ValidatingAdmissionPolicy: ADMISSION,
  ValidatingAdmissionPolicyBinding: ADMISSION,
  AdmissionCheck: KUEUE,
  ClusterQueue: KUEUE,
  ResourceFlavor: KUEUE,
};

const apiVersions = { ...namespaced, ...clusterScoped };

export type Kind = keyof typeof apiVersions;

/** An object to create. Its `apiVersion` and namespace may be left out. */
export interface Manifest {
  kind: string;
  metadata?: any;
  [field: string]: any;
}

export class ApiError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** For `.catch()`: turns a 404 into `undefined`. */
export function ignoreNotFound(error: unknown): undefined {
  if (error instanceof ApiError && error.code === 404) return undefined;
  throw error;
}

/** A small client that shares no code with the plugin's, so that it can be the judge of it. */
export class Api {
  readonly namespace: string;
  readonly #server: string;
  readonly #token: string;
  readonly #agent: Agent;

  constructor({ server, caFile }: Endpoint, token: string, namespace = 'default') {
    this.namespace = namespace;
    this.#server = server;
    this.#token = token;
    this.#agent = new Agent({ keepAlive: true, ca: readFileSync(caFile) });
  }

  create(object: Manifest, options: CallOptions = {}): Promise<KubeObject> {
    const { path, body } = this.#locate(object, '', options);
    return this.request('POST', path, body);
  }

  /** Server-side apply, taking over conflicting fields. */
  apply(object: Manifest, options: CallOptions = {}): Promise<KubeObject> {
    const query = { force: 'true', ...options.query };
    const { path, body } = this.#locate(object, object.metadata.name, { ...options, query });
    return this.request('PATCH', path, body, 'application/apply-patch+yaml');
  }

  get(kind: Kind, name: string, options?: CallOptions): Promise<KubeObject> {
    return this.request('GET', this.path(kind, name, options));
  }

  /** Like `get`, but gives `undefined` for an object that does not exist. */
  find(kind: Kind, name: string, options?: CallOptions): Promise<KubeObject | undefined> {
    return this.get(kind, name, options).catch(ignoreNotFound);
  }

  async list(kind: Kind, labelSelector = '', options: CallOptions = {}): Promise<KubeObject[]> {
    const query = { labelSelector, ...options.query };
    const { apiVersion, items } = await this.request('GET', this.path(kind, '', { ...options, query }));
    return items.map((item: object) => ({ apiVersion, kind, ...item }));
  }

  /** A merge patch, or a JSON patch if it is an array. */
  patch(kind: Kind, name: string, patch: object, options?: CallOptions): Promise<KubeObject> {
    const type = Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json';
    return this.request('PATCH', this.path(kind, name, options), patch, type);
  }

  /** Merges `status` into the object's status. */
  patchStatus(kind: Kind, name: string, status: object, options?: CallOptions): Promise<KubeObject> {
    return this.patch(kind, `${name}/status`, { status }, options);
  }

  /** With `force`, a Pod goes at once, even from the frozen Node. Finalizers still hold it. */
  async delete(kind: Kind, name: string, options: CallOptions & { force?: boolean } = {}): Promise<void> {
    const query = { ...(options.force && { gracePeriodSeconds: '0' }), ...options.query };
    await this.request('DELETE', this.path(kind, name, { ...options, query }));
  }

  path(kind: Kind, name = '', { manager = 'sandbox', namespace = this.namespace, query }: CallOptions = {}) {
    const apiVersion = apiVersions[kind];
    if (!apiVersion) throw new Error(`test/sandbox/api.ts does not know the kind ${kind}`);
    const segments = [
      apiVersion === 'v1' ? 'api/v1' : `apis/${apiVersion}`,
      kind in namespaced && namespace && `namespaces/${namespace}`,
      plural(kind),
      name,
    ];
    return `/${segments.filter(Boolean).join('/')}?${new URLSearchParams({ fieldManager: manager, ...query })}`;
  }

  async request(method: string, path: string, body?: object, type = 'application/json'): Promise<any> {
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': type };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.#server + path, { method, headers, agent: this.#agent }, resolve)
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
    const content = await text(response);
    const answer = response.headers['content-type']?.includes('json') ? JSON.parse(content) : content;
    const code = response.statusCode ?? 0;
    // The server turns requests away while a kind's watch cache fills.
    if (code === 429) return sleep(100).then(() => this.request(method, path, body, type));
    if (code >= 300) throw new ApiError(code, `${method} ${path}: ${code} ${answer.message ?? content}`);
    return answer;
  }

  close(): void {
    this.#agent.destroy();
  }

  #locate(object: Manifest, name: string, options: CallOptions) {
    const kind = object.kind as Kind;
    return {
      path: this.path(kind, name, { namespace: object.metadata?.namespace, ...options }),
      body: { apiVersion: apiVersions[kind], ...object },
    };
  }
}

function plural(kind: Kind): string {
  const name = kind.toLowerCase();
  if (kind === 'Endpoints') return name;
  return name.endsWith('s') ? `${name}es` : `${name.replace(/y$/, 'ie')}s`;
}
