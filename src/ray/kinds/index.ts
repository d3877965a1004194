import type { RayKind, RayObject } from '../../model/objects.ts';
import type { Adapter } from './adapter.ts';
import { cluster } from './cluster.ts';
import { cronJob } from './cronjob.ts';
import { job } from './job.ts';
import { service } from './service.ts';

const ADAPTERS: Record<RayKind, Adapter> = {
  RayCluster: cluster,
  RayJob: job,
  RayService: service,
  RayCronJob: cronJob,
};

export const adapterFor = (object: RayObject): Adapter => ADAPTERS[object.kind];
