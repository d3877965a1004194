import type { Sandbox } from '../test/sandbox/sandbox.ts';
import type { Comparison } from './report.ts';

export interface Bench {
  /** On a cluster that nothing else has used, with the standalone executable as its plugin. */
  sandbox: Sandbox;
  /** Another namespace of that cluster, with this build as its plugin. */
  addNamespace(build?: 'standalone' | 'npm'): Promise<Sandbox>;
  /** The number of clusters in a fleet. */
  size: number;
  /** Overrides each scenario's own number. */
  repeats?: number;
}

export type Scenario = (bench: Bench) => Promise<Comparison[]>;
