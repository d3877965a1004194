/** The harness itself: Ray runs only in a closed network, and leaves no process behind. */
import { readFileSync, readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { until } from '../sandbox/index.ts';
import { startRay } from '../sandbox/ray.ts';
import { HEAD_ADDRESS, requireClosedNetwork } from '../sandbox/ray/network.ts';

/** Every process of a head inherits the variable that names its directory. */
const processesOf = (directory: string) =>
  readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`RAY_TMPDIR=${directory}\0`);
    } catch {
      return false;
    }
  });

test('a head stops with all its work', async ({ onTestFinished }) => {
  const head = await startRay();
  onTestFinished(head.stop);
  await head.runningJob();
  await head.driver();

  expect(processesOf(head.directory)).not.toEqual([]);
  await head.stop();
  await until(() => processesOf(head.directory).length === 0);
});

describe('Ray is refused', () => {
  test.for([
    ['beside another device', ['lo', 'eth0'], [HEAD_ADDRESS], 'has eth0'],
    ['beside another address', ['lo'], [HEAD_ADDRESS, '192.0.2.1'], 'has 192.0.2.1'],
    ['on a machine that is merely offline', ['lo'], ['127.0.0.1'], `lacks ${HEAD_ADDRESS}`],
  ] as [string, string[], string[], string][])('%s', ([, devices, addresses, problem]) => {
    expect(() => requireClosedNetwork({ devices, addresses })).toThrow(problem);
  });
});
