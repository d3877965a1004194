import { defineConfig } from 'vitest/config';

// Limits for a test that hangs, generous enough for a busy two-core machine. No test measures time.
const onACluster = { testTimeout: 120_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'integration',
          include: ['test/integration/**/*.test.ts'],
          globalSetup: 'test/sandbox/setup-integration.ts',
          ...onACluster,
        },
      },
      {
        test: {
          name: 'e2e',
          include: ['test/e2e/**/*.test.ts'],
          globalSetup: 'test/sandbox/setup-e2e.ts',
          // One cluster at a time.
          fileParallelism: false,
          sequence: { groupOrder: 1 },
          ...onACluster,
          testTimeout: 300_000,
        },
      },
      {
        test: {
          name: 'ray',
          include: ['test/ray/**/*.test.ts'],
          globalSetup: 'test/sandbox/ray/setup.ts',
          // The heads of two files would want the same port.
          fileParallelism: false,
          sequence: { groupOrder: 2 },
          ...onACluster,
          testTimeout: 180_000,
        },
      },
    ],
  },
});
