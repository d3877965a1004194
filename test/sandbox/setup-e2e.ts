import type { TestProject } from 'vitest/node';
import { preparePlugin } from './plugin.ts';
import { tools } from './tools.ts';

/** Each file starts its own cluster. The tools are installed here, where no test's time limit applies. */
export async function setup(project: TestProject) {
  const plugin = await preparePlugin();
  for (const [name, install] of Object.entries(tools)) if (name !== 'ray') await install();
  await tools.kuberay('1.5.0');
  project.provide('plugin', plugin.executable);
  return plugin.remove;
}
