import type { TestProject } from 'vitest/node';
import { startCluster } from './cluster.ts';
import { preparePlugin } from './plugin.ts';

export async function setup(project: TestProject) {
  const plugin = await preparePlugin();
  const cluster = await startCluster();
  project.provide('plugin', plugin.executable);
  project.provide('cluster', cluster.info);
  return async () => {
    await cluster.stop();
    await plugin.remove();
  };
}
