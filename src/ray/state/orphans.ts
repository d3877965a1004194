import type { Pod, Service } from '../../model/objects.ts';
import type { RayName } from '../../model/snapshot.ts';
import { labelOf } from './metadata.ts';
import { isRayKind, Label } from './names.ts';

/** The Ray object that KubeRay's labels name on an ownerless Pod or Service. `ray.io/cluster` alone is not enough. */
export function formerOwnerOf(object: Pod | Service): RayName | undefined {
  const { namespace, ownerReferences = [] } = object.metadata;
  if (ownerReferences.length > 0) return undefined;
  const [cluster, nodeType] = [labelOf(object, Label.cluster), labelOf(object, Label.nodeType)];
  const ofCluster = (name?: string): RayName | undefined =>
    name ? { kind: 'RayCluster', namespace, name } : undefined;
  if (object.kind === 'Pod')
    return nodeType === 'head' || nodeType === 'worker' ? ofCluster(cluster) : undefined;

  if (cluster && nodeType === 'head') return ofCluster(cluster);
  const [kind = '', name] = [labelOf(object, Label.originKind), labelOf(object, Label.originName)];
  return name && isRayKind(kind) ? { kind, namespace, name } : ofCluster(labelOf(object, Label.headless));
}
