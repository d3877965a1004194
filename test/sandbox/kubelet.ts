/** What kwok does not do for a kubelet: take its time, and serve logs. */

import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreNotFound, type KubeObject } from './api.ts';
import { FROZEN_NODE } from './cluster.ts';
import { readyPodStatus } from './layout.ts';
import { listen, LOOPBACK } from './loopback.ts';
import type { Sandbox } from './sandbox.ts';

/** Binds the object's Pods to the Node that `startSlowKubelet` serves. */
export function onSlowNode(object: KubeObject): KubeObject {
  const spec = object.spec.rayClusterSpec ?? object.spec.rayClusterConfig ?? object.spec;
  for (const { template } of [spec.headGroupSpec, ...spec.workerGroupSpecs])
    template.spec.nodeName = FROZEN_NODE;
  return object;
}

export interface SlowKubeletOptions {
  /** How long a Pod takes to start, then to turn ready, and to go. */
  delayMs: number;
  staysUnready?(pod: KubeObject): boolean;
}

function podStatus(pod: KubeObject, stage: 'creating' | 'running' | 'ready'): object {
  const status: any = readyPodStatus(pod.spec);
  if (stage === 'ready') return status;
  const state = stage === 'creating' && { state: { waiting: { reason: 'ContainerCreating' } } };
  return {
    ...status,
    phase: stage === 'creating' ? 'Pending' : 'Running',
    conditions: [{ type: 'Ready', status: 'False', reason: 'ContainersNotReady' }],
    containerStatuses: status.containerStatuses.map((each: object) => ({ ...each, ready: false, ...state })),
  };
}

export function startSlowKubelet(
  { api, defer }: Sandbox,
  { delayMs, staysUnready }: SlowKubeletOptions,
): void {
  const start = async (pod: KubeObject) => {
    for (const stage of ['creating', 'running', 'ready'] as const) {
      if (stage === 'ready' && staysUnready?.(pod)) return;
      await api.patchStatus('Pod', pod.metadata.name, podStatus(pod, stage), { manager: 'kubelet' });
      await sleep(delayMs);
    }
  };
  const stop = ({ metadata }: KubeObject) =>
    sleep(delayMs).then(() => api.delete('Pod', metadata.name, { force: true }));

  const tasks = new Map<string, Promise<unknown>>();
  let isRunning = true;
  const loop = (async () => {
    for (; isRunning; await sleep(100)) {
      for (const pod of await api.list('Pod')) {
        const task = pod.metadata.deletionTimestamp ? stop : start;
        const key = `${task.name} ${pod.metadata.uid}`;
        if (pod.spec.nodeName === FROZEN_NODE && !tasks.has(key))
          tasks.set(key, task(pod).catch(ignoreNotFound));
      }
    }
  })();
  defer(() => {
    isRunning = false;
    return loop.then(() => Promise.all(tasks.values()));
  });
}

/** Makes a Node whose kubelet answers a request for logs with that request's path, and gives its name. */
export async function nodeWithLogs({ api, cluster, namespace, defer }: Sandbox): Promise<string> {
  const tls = { cert: readFileSync(cluster.caFile), key: readFileSync(cluster.keyFile) };
  const server = createServer(tls, (request, response) => response.end(request.url));
  const Port = await listen(server);
  defer(() => server.close().closeAllConnections());
  await api.create({
    kind: 'Node',
    metadata: { name: namespace },
    spec: { unschedulable: true },
    status: {
      addresses: [{ type: 'InternalIP', address: LOOPBACK }],
      daemonEndpoints: { kubeletEndpoint: { Port } },
    },
  });
  defer(() => api.delete('Node', namespace));
  return namespace;
}
