import { testKueue } from './kueue/index.ts';

testKueue('0.17.8');
