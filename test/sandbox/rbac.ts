import { randomBytes } from 'node:crypto';
import type { Api, Kind } from './api.ts';
import { until } from './until.ts';

export interface Rule {
  apiGroups: string[];
  resources: string[];
  verbs: string[];
  resourceNames?: string[];
}

export interface Rights {
  rules?: Rule[];
  /** Names of existing ClusterRoles. */
  roles?: string[];
  /** In every namespace, not only the test's. */
  clusterWide?: boolean;
}

/** Grants the rights, waits until they are in force, and gives the cluster-scoped objects that it made. */
export async function grant(api: Api, user: string, rights: Rights): Promise<[Kind, string][]> {
  const { rules = [], roles = [], clusterWide = false } = rights;
  const unique = () => `${api.namespace}-${randomBytes(4).toString('hex')}`;
  const made: [Kind, string][] = [];

  const bound = [...roles];
  if (rules.length > 0) {
    const { metadata } = await api.create({ kind: 'ClusterRole', metadata: { name: unique() }, rules });
    bound.push(metadata.name);
    made.push(['ClusterRole', metadata.name]);
  }
  for (const role of bound) {
    const { metadata } = await api.create({
      kind: clusterWide ? 'ClusterRoleBinding' : 'RoleBinding',
      metadata: { name: unique() },
      roleRef: { kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'User', name: user }],
    });
    if (clusterWide) made.push(['ClusterRoleBinding', metadata.name]);
    await until(() => holds(api, user, role), { interval: 10, what: `${user} to hold the role ${role}` });
  }
  return made;
}

/** The authorizer works from a cache, so a new binding takes a moment. One of its rules shows that it has. */
export async function holds(api: Api, user: string, role: string): Promise<boolean> {
  const [rule] = (await api.get('ClusterRole', role)).rules;
  const [resource, subresource] = rule.resources[0].split('/');
  const resourceAttributes = {
    namespace: api.namespace,
    group: rule.apiGroups[0],
    verb: rule.verbs[0],
    name: rule.resourceNames?.[0],
    resource,
    subresource,
  };
  const review = await api.create({ kind: 'SubjectAccessReview', spec: { user, resourceAttributes } });
  return review.status.allowed;
}
