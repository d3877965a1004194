import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import type { Api, KubeObject } from './api.ts';
import type { ClusterInfo } from './identities.ts';
import { LOOPBACK, listen } from './loopback.ts';
import { until } from './until.ts';

export interface Webhook {
  name: string;
  kind: 'RayCluster' | 'Service';
  /** An existing object of that kind. Dry-run updates of it show when the API server has begun to call. */
  probe: string;
  /** Gives a JSON patch for the update. Without it, the webhook breaks every connection. */
  mutate?(object: KubeObject, old: KubeObject): object[];
}

export async function registerWebhook(
  cluster: ClusterInfo,
  api: Api,
  { name, kind, probe, mutate }: Webhook,
  defer: (cleanUp: () => unknown) => void,
): Promise<void> {
  const cert = readFileSync(cluster.caFile);
  let called = false;
  const server = createServer({ cert, key: readFileSync(cluster.keyFile) }, async (incoming, response) => {
    called = true;
    if (!mutate) return void response.destroy();
    const { request, ...review } = (await json(incoming)) as any;
    const patch = Buffer.from(JSON.stringify(mutate(request.object, request.oldObject))).toString('base64');
    const answer = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch };
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ ...review, response: answer }));
  });
  const url = `https://${LOOPBACK}:${await listen(server)}/`;
  defer(() => server.close().closeAllConnections());

  const { namespace } = api;
  const rule = {
    apiGroups: [kind === 'Service' ? '' : 'ray.io'],
    apiVersions: ['v1'],
    resources: [`${kind.toLowerCase()}s`],
    operations: ['UPDATE'],
  };
  await api.create({
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: namespace },
    webhooks: [
      {
        name,
        clientConfig: { url, caBundle: cert.toString('base64') },
        rules: [rule],
        namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
        failurePolicy: 'Fail',
        sideEffects: 'None',
        admissionReviewVersions: ['v1'],
      },
    ],
  });
  const update = () =>
    api.patch(kind, probe, { metadata: { labels: { a: 'b' } } }, { query: { dryRun: 'All' } });
  defer(async () => {
    await api.delete('MutatingWebhookConfiguration', namespace);
    await until(update);
  });
  await until(async () => {
    await update().catch(() => {});
    return called;
  });
}
