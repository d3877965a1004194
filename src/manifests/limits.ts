export { MAX_DEPTH } from '../validate/yaml.ts';

export const MAX_MEBIBYTES = 64;

/** Per document, or per item of a List. A parsed token takes some hundred bytes of memory. */
export const MAX_TOKENS = 1_000_000;

/** Aliases may repeat this many values in a file, and one more for each of its characters. */
export const ALIAS_ALLOWANCE = 100_000;

/** A long string that an alias repeats is checked again each time, so it counts as several values. */
export const CHARACTERS_PER_VALUE = 32;
