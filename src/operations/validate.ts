/** Reading the targets themselves, without what they own. */
import { Cache } from '../cache/cache.ts';
import { select } from '../cache/select.ts';
import { hasRayKind } from '../cache/snapshots.ts';
import { Answerer } from '../engine/questions.ts';
import type { Api } from '../kube/api.ts';
import type { RayObject } from '../model/objects.ts';
import type { TargetSpec } from '../model/request.ts';
import type { KubeRayVersion } from '../model/validation.ts';
import { spansNamespaces } from '../ray/targets.ts';

export interface LiveObjects {
  readonly objects: RayObject[];
  /** A message for each name that was not found, could not be read, or is ambiguous. */
  readonly unresolved: string[];
  /** Kinds that a selection had to leave out, and why. */
  readonly warnings: string[];
  /** The release that the CRDs show, if they can be read. */
  readonly version: KubeRayVersion | undefined;
}

export async function readObjects(api: Api, spec: TargetSpec, signal: AbortSignal): Promise<LiveObjects> {
  const cache = new Cache(api, { watch: false, allNamespaces: spansNamespaces(spec) });
  try {
    const version = new Answerer(api, signal).answer({ about: 'version' });
    const { targets, unresolved, warnings } = (await select(cache, spec, { signal, prefetch: false }))();
    return {
      objects: targets.flatMap(({ uid = '' }) => cache.store.get(uid) ?? []).filter(hasRayKind),
      unresolved: unresolved.map(({ message }) => message),
      warnings,
      version: (await version) ?? undefined,
    };
  } finally {
    cache.close();
  }
}
