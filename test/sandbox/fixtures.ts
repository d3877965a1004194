import { type TestContext, test as base, inject } from 'vitest';
import { type Cluster, type ClusterOptions, type RunningCluster, startCluster } from './cluster.ts';
import { type Kueue, type NamespaceKueue, optIn, startKueue } from './kueue.ts';
import { type Sandbox, openSandbox } from './sandbox.ts';
import type { KueueVersion } from './tools.ts';

declare module 'vitest' {
  interface ProvidedContext {
    plugin: string;
    cluster: RunningCluster;
  }
}

interface Sandboxes {
  /** A fresh namespace. */
  sandbox: Sandbox;
  /** A second one, for what crosses namespaces. */
  neighbour: Sandbox;
}

async function lend(
  cluster: RunningCluster,
  onTestFailed: TestContext['onTestFailed'],
  use: (sandbox: Sandbox) => Promise<void>,
): Promise<void> {
  const sandbox = await openSandbox(cluster, inject('plugin'));
  // An assertion on an exit code says nothing of why it was wrong.
  onTestFailed(({ task }) => {
    const [error] = task.result?.errors ?? [];
    if (error) error.message = `${error.message}\n\n${sandbox.transcript()}`.trimEnd();
  });
  await use(sandbox);
  await sandbox.close();
}

function sharedCluster(): RunningCluster {
  const cluster = inject('cluster');
  if (!cluster) throw new Error('only test/integration shares a cluster; in test/e2e use testWithCluster()');
  return cluster;
}

/** For test/integration, whose files share one cluster. */
export const test = base.extend<Sandboxes>({
  sandbox: ({ onTestFailed }, use) => lend(sharedCluster(), onTestFailed, use),
  neighbour: ({ onTestFailed }, use) => lend(sharedCluster(), onTestFailed, use),
});

export type ClusterTest = ReturnType<typeof testWithCluster>;

/** For test/e2e: a `test` whose file has a cluster to itself. Call it once in a file. */
export function testWithCluster(options: ClusterOptions & { kueue?: KueueVersion } = {}) {
  return base.extend<Sandboxes & { cluster: Cluster; kueueProcess: Kueue; kueue: NamespaceKueue }>({
    cluster: [
      // oxlint-disable-next-line no-empty-pattern -- vitest reads a fixture's dependencies from this pattern
      async ({}, use) => {
        const cluster = await startCluster(options);
        await use(cluster);
        await cluster.stop();
      },
      { scope: 'file' },
    ],
    kueueProcess: [
      async ({ cluster }, use) => {
        const kueue = await startKueue(cluster.info, options.kueue);
        await use(kueue);
        await kueue.stop();
      },
      { scope: 'file' },
    ],
    sandbox: ({ cluster, onTestFailed }, use) => lend(cluster.info, onTestFailed, use),
    neighbour: ({ cluster, onTestFailed }, use) => lend(cluster.info, onTestFailed, use),
    kueue: async ({ kueueProcess, sandbox }, use) => use(await optIn(kueueProcess, sandbox)),
  });
}
