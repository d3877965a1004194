import { expect } from 'vitest';
import { validate } from '../../src/validate/index.ts';
import { testWithCluster } from '../sandbox/index.ts';
import { NEWEST } from '../unit/validate/cases/build.ts';
import { KUEUE_TRIALS } from '../unit/validate/cases/index.ts';
import { entriesOf, submit } from '../unit/validate/cases/verdicts.ts';

const test = testWithCluster();

test('Kueue refuses just what the rules say it does', async ({ sandbox, kueue }) => {
  await kueue.queue({ gpus: 0 });
  // A case without Kueue's words needs one of its feature gates, or a later release.
  const trials = KUEUE_TRIALS.filter(({ says }) => says);
  for (const { trial, side, manifest } of entriesOf(trials, NEWEST)) {
    const outcome = await submit(sandbox, manifest);
    const label = `${side} ${trial.id} in a ${trial.kind}`;
    const ours = validate(manifest).some((each) => each.enforcer === 'kueue' && each.severity === 'error');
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
