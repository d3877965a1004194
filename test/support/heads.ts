import type { Hook } from '../sandbox/index.ts';

/** Plays the heads of the named clusters, each with its list of Ray jobs. Any other never answers. */
export const heads =
  (jobs: Record<string, object[]>): Hook =>
  (request) => {
    if (request.subresource !== 'proxy') return;
    const answer = jobs[request.name.split('-head-')[0]];
    if (answer) request.answer(200, answer);
    else request.hang();
  };
