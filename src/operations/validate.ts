/** Reading the targets themselves, without what they own. */
import { Observer } from '../cache/cache.ts';
import { select, spansNamespaces } from '../cache/select.ts';
import { isRayObject } from '../cache/snapshots.ts';
import { Inquiries } from '../engine/questions.ts';
import type { Api } from '../kube/api.ts';
import type { RayObject } from '../model/objects.ts';
import type { Targets } from '../model/request.ts';
import type { KubeRayVersion } from '../model/validation.ts';

export interface LiveObjects {
  readonly objects: RayObject[];
  /** One line for each name that means no one object. */
  readonly missing: string[];
  /** Kinds that a selection had to leave out, and why. */
  readonly warnings: string[];
  /** The release that the CRDs show, if they can be read. */
  readonly version: KubeRayVersion | undefined;
}

export async function readObjects(api: Api, targets: Targets, signal: AbortSignal): Promise<LiveObjects> {
  const observer = new Observer(api, { watch: false, allNamespaces: spansNamespaces(targets) });
  try {
    const version = new Inquiries(api, signal).version();
    const { subjects, missing, warnings } = (await select(observer, targets, { signal, prefetch: false }))();
    return {
      objects: subjects.flatMap(({ uid = '' }) => observer.store.get(uid) ?? []).filter(isRayObject),
      missing: missing.map(({ message }) => message),
      warnings,
      version: (await version) ?? undefined,
    };
  } finally {
    observer.close();
  }
}
