/** The devices that Pods are given by dynamic resource allocation. */
import type { Device, Pod, ResourceClaim } from '../../model/objects.ts';

/** A claim that is made from a template is named in the Pod's status. */
export const claimNamesOf = ({ spec, status }: Pod): string[] =>
  [...(spec.resourceClaims ?? []), ...(status?.resourceClaimStatuses ?? [])].flatMap(
    ({ resourceClaimName }) => resourceClaimName ?? [],
  );

export const usesClaims = (pod: Pod): boolean => claimNamesOf(pod).length > 0;

/** Admin access is for monitoring, and takes a device from nobody. */
export function devicesOf({ status }: ResourceClaim): Device[] {
  const users = status?.reservedFor?.map(({ uid }) => uid) ?? [];
  return (status?.allocation?.devices?.results ?? [])
    .filter(({ adminAccess }) => !adminAccess)
    .map(({ driver, pool, device }) => ({ id: `${driver}/${pool}/${device}`, driver, users }));
}
