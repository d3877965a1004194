/** Load balancers that a cloud cannot make, or has not deleted. */
import { lastWarningAbout } from '../events.ts';
import { isDeleting, kubectl, refOf } from '../meta.ts';
import { awaitsAddress } from '../services/clouds.ts';
import { heldByFinalizers, isReleasing } from '../services/states.ts';
import { type Detector, finding } from './finding.ts';

export const loadBalancerFindings: Detector = (snapshot, setting) =>
  snapshot.services
    .filter((service) => !isDeleting(service))
    .flatMap((service) => {
      const warning = lastWarningAbout(snapshot, service);
      const fix = kubectl(setting, service.metadata.namespace, 'describe', refOf(service));
      if (isReleasing(service)) {
        const message = `the cloud has not deleted the load balancer of ${refOf(service)}: ${heldByFinalizers(service, snapshot)}`;
        return finding('load-balancer-releasing', warning ? 'warning' : 'info', message, fix);
      }
      return warning && awaitsAddress(service)
        ? finding('load-balancer-pending', 'warning', `${refOf(service)} has no address: ${warning}`, fix)
        : [];
    });
