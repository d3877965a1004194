/** Looking for what `status` finds. */
import { expect } from 'vitest';
import { type Sandbox, until } from '../sandbox/index.ts';
import { itemOf } from './assertions.ts';

/** Waits for a finding with this id, and gives all that have it. */
export async function found({ ray }: Sandbox, target: string, id: string) {
  const look = async () => {
    const { findings } = itemOf(await ray('status', target, '-o', 'json'));
    const matching = findings.filter((finding) => finding.id === id);
    if (matching.length === 0) throw new Error(`only ${JSON.stringify(findings)}`);
    return matching;
  };
  return until(look, { interval: 300 });
}

export const one = (...parts: string[]) => [{ message: expect.stringMatching(new RegExp(parts.join('.*'))) }];

/** What a kubelet would report of a Pod whose first container is in this state. */
export const failing = (pod, status: object, field = 'containerStatuses') => ({
  phase: 'Pending',
  conditions: [{ type: 'Ready', status: 'False' }],
  [field]: [
    {
      name: pod.spec[field === 'containerStatuses' ? 'containers' : 'initContainers'][0].name,
      image: '',
      imageID: '',
      ready: false,
      restartCount: 3,
      ...status,
    },
  ],
});

/** Runs the command that a fix ends in. Its words must need no quotes. */
export const runFix = ({ kubectl }: Sandbox, { fix }) =>
  kubectl(...fix.slice(fix.indexOf('kubectl ')).split(' ').slice(1));
