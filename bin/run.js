#!/usr/bin/env node
import { createRequire } from 'node:module';

// `import` would have Node scan the whole bundle for exports first.
createRequire(import.meta.url)('../dist/kubectl-ray.cjs');
