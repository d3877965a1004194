import { expect } from 'vitest';
import { RAY_KINDS } from '../../src/model/objects.ts';
import { CATALOG } from '../../src/validate/catalog.ts';
import { severityOf } from '../../src/validate/rule.ts';
import { SHAPES } from '../../src/validate/schema/kinds.ts';
import { versionFromSchemas } from '../../src/validate/versions.ts';
import { test, until } from '../sandbox/index.ts';
import { build, gatesOf, NEWEST } from '../unit/validate/cases/build.ts';
import { KUBERAY_TRIALS } from '../unit/validate/cases/index.ts';
import { drift } from '../unit/validate/cases/schema-drift.ts';
import { expectSameVerdicts } from '../unit/validate/cases/verdicts.ts';

// Those two cases have no endpoint in ray.io/v1, and a case with a version is about an older operator.
const trials = KUBERAY_TRIALS.filter(
  ({ id, version }) => !['kind-unknown', 'api-version-old'].includes(id) && version === undefined,
);

const open = gatesOf({});

test.for(RAY_KINDS)('the operator judges each %s as the rules do', async (kind, { sandbox }) => {
  const chosen = trials.filter((trial) => trial.kind === kind && !trial.closed);
  expect(chosen.length).toBeGreaterThan(50);
  await expectSameVerdicts(sandbox, chosen, { version: NEWEST, gates: open });
});

test('and so it does with its feature gates off', async ({ sandbox }) => {
  const chosen = trials.filter(({ closed }) => closed);
  const gates = { ...open, ...Object.fromEntries(chosen.map(({ closed }) => [closed, false])) };
  expect(chosen.length).toBeGreaterThan(20);
  await expectSameVerdicts(sandbox, chosen, { version: NEWEST, gates });
});

test('only these errors of the reconciler are beyond this cluster', () => {
  const exercised = new Set(trials.filter(({ says }) => says).map(({ id }) => id));
  const beyond = Object.values(CATALOG)
    .flat()
    .filter((rule) => rule.by.reconciler && severityOf(rule) === 'error' && !exercised.has(rule.id));
  expect(beyond.map(({ id }) => id)).toEqual([
    // Gone in 1.8.
    'history-collector-image',
    // The operator gets this far only with its webhooks on.
    'label-refs-version',
    // Gone in 1.8.
    'incremental-gateway',
    // With the gate off, no controller runs that could say so.
    'cron-gate',
  ]);
});

test('the operator ignores the cluster of a job that has an upgrade strategy', async ({ sandbox }) => {
  await sandbox.startOperator();
  await sandbox.api.create(build('RayJob', { 'cluster.upgradeStrategy.type': 'None' }));
  const event = await until(async () =>
    (await sandbox.api.list('Event')).find(({ reason }) => reason === 'InvalidRayClusterSpec'),
  );
  expect(event.message).toContain('upgradeStrategy cannot be set when RayCluster is created by RayJob');
});

test('the shapes are those of the CRDs, and tell the version', async ({ sandbox }) => {
  const document = await until(() => sandbox.api.request('GET', '/openapi/v3/apis/ray.io/v1'));
  expect(versionFromSchemas(document)).toEqual(NEWEST);

  const differences = RAY_KINDS.flatMap((kind) => {
    const shape = SHAPES[kind];
    const spec = shape.type === 'object' ? shape.fields.get('spec')! : shape;
    return drift(spec, document.components.schemas[`io.ray.v1.${kind}`].properties.spec, NEWEST, kind);
  });
  expect(differences).toEqual([]);
});
