/** Looking for what `status` finds. */
import { expect } from 'vitest';
import { type Sandbox, until } from '../sandbox/index.ts';
import { itemOf } from './assertions.ts';

/** Waits for a finding with this id, and gives all that have it. */
export async function found({ ray }: Pick<Sandbox, 'ray'>, target: string, id: string) {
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

/** Runs the command that a text ends in. */
export function runFix({ kubectl }: Pick<Sandbox, 'kubectl'>, { fix }: { fix: string }) {
  const words =
    fix
      .slice(fix.lastIndexOf('kubectl '))
      .trim()
      .match(/'[^']*'|\S+/g) ?? [];
  return kubectl(...words.slice(1).map((word) => word.replaceAll("'", '')));
}

/** The same user, two minutes from now: by then nothing is `info` for being new. */
export const later = async (sandbox: Sandbox, minutes = 2) =>
  Object.assign(await sandbox.proxy(), { clockOffsetMs: minutes * 60_000 });

export async function forbid({ api }: Sandbox, hard: object) {
  await api.create({ kind: 'ResourceQuota', metadata: { name: 'none' }, spec: { hard } });
  await until(async () => (await api.get('ResourceQuota', 'none')).status.used);
}

export const statusOf = async ({ ray }: Pick<Sandbox, 'ray'>, target: string) =>
  itemOf(await ray('status', target, '-o', 'json'));
export const ago = (minutes: number) =>
  new Date(Date.now() - minutes * 60_000).toISOString().replace(/\.\d+/, '');

export const warn = (
  { api }: Sandbox,
  { kind, apiVersion, metadata: { name, namespace, uid } },
  reason: string,
  message: string,
  type = 'Warning',
) =>
  api.create({
    kind: 'Event',
    metadata: { generateName: `${name}.` },
    involvedObject: { kind, apiVersion, name, namespace, uid },
    type,
    reason,
    message,
    lastTimestamp: ago(-1),
  });

/** Starts `status --watch`, and gives a function for every state that it has shown. */
export function watchStatus({ spawnRay }: Sandbox) {
  const watch = spawnRay('status', '--watch', '-o', 'json');
  return () =>
    watch.stdout
      .split('\n')
      .slice(0, -1)
      .flatMap((line) => JSON.parse(line).items);
}

export const alarmsIn = (items) =>
  items.flatMap(({ findings }) => findings.filter(({ severity }) => severity !== 'info'));
