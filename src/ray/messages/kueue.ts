/** What `resume` and `status` say of a Workload that Kueue will never requeue. */

import type { Workload } from '../../model/objects.ts';
import type { Text } from '../../model/text.ts';
import { kubectl } from './suggestions.ts';

export const replaceWorkload = (workload: Workload): Text => [
  'have Kueue make a new Workload, unless this one is prebuilt: ',
  kubectl('delete', workload),
];
