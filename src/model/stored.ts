/** Version 1 of the two annotations. Every later release must read these shapes. */
import type { ServiceSpec, Strings } from './objects.ts';

export type ServicePolicy = 'auto' | 'release' | 'delete' | 'keep';

export interface ServiceManifest {
  readonly labels: Strings;
  readonly annotations: Strings;
  readonly spec: ServiceSpec;
}

export interface RecordedService {
  readonly name: string;
  readonly uid: string;
  readonly manifest: ServiceManifest;
}

export interface RecordedChild {
  readonly kind: 'RayCluster' | 'Job';
  readonly name: string;
  readonly uid: string;
}

/** `kubectl-ray/suspension`, on the target. */
export interface SuspensionRecord {
  readonly version: 1;
  readonly uid: string;
  readonly by: string;
  readonly at: string;
  readonly reason: string;
  /** The field manager that suspended. Once another has, author and reason no longer apply. */
  readonly manager: string;
  readonly policy: ServicePolicy;
  /** Each is written here before it is deleted. */
  readonly services: readonly RecordedService[];
  readonly children: readonly RecordedChild[];
  /** What `--allow-shutdown` replaced; null if the field was absent. */
  readonly shutdownAfterJobFinishes?: false | null;
}

/** `kubectl-ray/released`, on a Service: what releasing removed. */
export interface ReleaseRecord {
  readonly version: 1;
  readonly uid: string;
  readonly annotations: Strings;
  readonly spec: ServiceSpec;
  /** The external addresses that were given up. */
  readonly addresses: readonly string[];
}

/** An annotation as found. One that was copied from another object counts as absent. */
export type Stored<T> =
  | { readonly value: T; readonly problem?: undefined }
  | { readonly value?: undefined; readonly problem?: string };
