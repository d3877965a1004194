const MILLISECONDS = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: 86_400_000,
} as const;

const TERM = new RegExp(String.raw`(\d+(?:\.\d*)?|\.\d+)(${Object.keys(MILLISECONDS).join('|')})`, 'gy');

/** The longest delay that a timer takes; a longer one would fire at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

/** Milliseconds in a Go duration such as `1h30m`, with `d` for days. Undefined if malformed or negative. */
export function parseDuration(text: string): number | undefined {
  const terms = text.replace(/^\+/, '');
  if (terms === '0') return 0;

  let total = 0;
  let consumed = 0;
  for (const [term, amount, unit] of terms.matchAll(TERM)) {
    total += Number(amount) * MILLISECONDS[unit as keyof typeof MILLISECONDS];
    consumed += term.length;
  }
  return consumed > 0 && consumed === terms.length && Number.isFinite(total) ? total : undefined;
}

/** The duration exactly, in the largest unit that divides it, as `parseDuration` reads it back. */
export function formatDuration(milliseconds: number): string {
  const unit = (['h', 'm', 's'] as const).find((each) => milliseconds % MILLISECONDS[each] === 0) ?? 'ms';
  return `${milliseconds / MILLISECONDS[unit]}${unit}`;
}
