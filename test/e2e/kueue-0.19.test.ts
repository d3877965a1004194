import { testKueue } from './kueue/index.ts';

testKueue('0.19.2');
