/** Saying which external addresses came back. A cloud can take minutes, so a missing one is only a warning. */
import { some } from '../../util/format.ts';
import { kubectlRay, nameOf, refOf } from '../meta.ts';
import { canShowAddress, cloudFinalizers } from '../services/clouds.ts';
import { addressesOf } from '../services/exposure.ts';
import type { Draft } from './draft.ts';
import { restoredServices } from './restore.ts';

/** How long a cloud that has begun to make a load balancer is waited for, from the restore. */
const ADDRESS_WAIT_MS = 5000;
/** The wait ends this long before the deadline, so that it never causes a timeout. */
const DEADLINE_MARGIN_MS = 500;

export function reportAddresses(draft: Draft): void {
  const restoredAt = Math.max(...[...draft.made('restore'), ...draft.made('create')].map(({ at }) => at));
  const waitUntil = Math.min(restoredAt + ADDRESS_WAIT_MS, draft.memory.deadline - DEADLINE_MARGIN_MS);
  for (const service of restoredServices(draft).filter(canShowAddress)) {
    const { name } = service.metadata;
    const now = some(addressesOf(service));
    const before = some(draft.state.formerAddresses?.[name] ?? []);
    if (now && before && now !== before)
      draft.say('warning', `${name} has the new address ${now}; it was ${before}`);
    else if (now)
      draft.say('done', `${name} has ${before ? `its address ${now} back` : `the address ${now}`}`);
    else if (cloudFinalizers(service).length > 0 && !draft.reached(waitUntil))
      draft.wait(refOf(service), 'the cloud has not given it an address');
    else {
      const status = kubectlRay(draft.request, 'status', nameOf(draft.snapshot.object));
      draft.say('warning', `${name} has no address yet; see ${status}`);
    }
  }
}
