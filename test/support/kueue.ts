/** What the tests under Kueue look at. */

import { conditionOf } from './assertions.ts';
import { found, statusOf } from './findings.ts';

export const isReserved = async (kueue, owner) =>
  (await kueue.workloads(owner)).some(
    (workload) => conditionOf(workload, 'QuotaReserved')?.status === 'True',
  );

export const phaseOf = async (user, target: string) => (await statusOf(user, target)).phase;

export const firstFound = async (user, target: string, id: string) => (await found(user, target, id))[0];
