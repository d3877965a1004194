/** The rules of `validate`, held against Kueue's webhooks. */
import { expect } from 'vitest';
import { validate } from '../../../src/validate/index.ts';
import { parseKueueVersion } from '../../../src/validate/kueue-versions.ts';
import { type ClusterTest, until } from '../../sandbox/index.ts';
import { build, group, NEWEST } from '../../unit/validate/cases/build.ts';
import { KUEUE_TRIALS } from '../../unit/validate/cases/index.ts';
import { entriesOf, submit } from '../../unit/validate/cases/verdicts.ts';

export function testRules(test: ClusterTest, version: string) {
  const kueueVersion = parseKueueVersion(version);

  test('Kueue refuses just what the rules say it does', async ({ sandbox, kueue }) => {
    await kueue.queue({ gpus: 0 });
    // A case without Kueue's words needs one of its feature gates, or a later release.
    const trials = KUEUE_TRIALS.filter(({ says }) => says);
    for (const { trial, side, manifest } of entriesOf(trials, NEWEST)) {
      const outcome = await submit(sandbox, manifest);
      const label = `${side} ${trial.id} in a ${trial.kind}`;
      const ours = validate(manifest, { kueueVersion }).some(
        (each) => each.enforcer === 'kueue' && each.severity === 'error',
      );
      expect.soft(typeof outcome === 'string', label).toBe(ours);
      if (side === 'invalid') expect.soft(String(outcome), label).toMatch(trial.says!);
    }
  });

  test('Kueue suspends a job with clusterSelector that it will not manage', async ({ sandbox, kueue }) => {
    await kueue.queue({ gpus: 0 });
    const [, entry] = entriesOf(
      KUEUE_TRIALS.filter(({ id }) => id === 'selector-unmanaged'),
      NEWEST,
    );
    const stored = await sandbox.api.create(entry!.manifest);
    expect(validate(stored).map(({ id }) => id)).toContain('job-suspend-selector');
  });

  test("the limit on groups is this release's, and a submitter counts against it", async ({
    sandbox,
    kueue,
  }) => {
    const { api, ray } = sandbox;
    const most = { '0.17.8': 7, '0.19.2': 17 }[version]!;
    const labels = { 'kueue.x-k8s.io/queue-name': await kueue.queue({ gpus: 0 }) };
    const job = (name: string, count: number, submissionMode: string) =>
      build('RayJob', {
        metadata: { name, labels },
        'job.submissionMode': submissionMode,
        'cluster.workerGroupSpecs': Array.from({ length: count }, (_, index) => group(`g${index}`)),
      });
    const tooMany = job('too-many', most + 1, 'HTTPMode');
    await expect(api.create(tooMany)).rejects.toThrow('Too many');
    expect(validate(tooMany, { kueueVersion }).map(({ id }) => id)).toContain('max-worker-groups');

    const crowded = await api.create(job('crowded', most, 'K8sJobMode'));
    for (const fits of [job('http', most, 'HTTPMode'), job('submitted', most - 1, 'K8sJobMode')]) {
      const stored = await api.create(fits);
      await until(async () => (await kueue.workloads(stored)).length === 1);
    }
    expect(await kueue.workloads(crowded)).toEqual([]);
    const { json } = await ray('validate', '--all', '-o', 'json');
    const flagged = json.items.filter(({ findings }) =>
      findings.some(({ id }) => id === 'max-worker-groups'),
    );
    expect(flagged.map(({ name }) => name)).toEqual(['crowded']);
  });
}
