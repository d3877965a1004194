/** Gives a time zone's offset from UTC at an instant, in milliseconds. */
export type TimeZone = (instant: number) => number;

const UTC: TimeZone = () => 0;

/** The IANA database has only these three-letter names; Intl also knows Java's, such as PST and IST. */
const SHORT_NAMES = /^(CET|EET|EST|GMT|HST|MET|MST|PRC|ROC|ROK|UCT|UTC|WET)$/;

/** Intl ignores case and takes offsets and retired names, none of which Go does. */
function isSpeltAsIana(name: string, canonical: string): boolean {
  if (name.toLowerCase() === canonical.toLowerCase() && name !== canonical) return false;
  if (name.length === 3) return SHORT_NAMES.test(name);
  return !name.startsWith('SystemV/') && name.split('/').every((part) => /^[A-Z]/.test(part));
}

/** The platform's name for a zone that is typed in any case; undefined if it knows none. */
export function canonicalTimeZone(name: string): string | undefined {
  try {
    return new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

/** The zone that Go's `time.LoadLocation` finds. `Local` is UTC, as it is in the operator's image. */
export function findTimeZone(name: string): TimeZone | undefined {
  if (['', 'UTC', 'Local'].includes(name)) return UTC;
  const canonical = canonicalTimeZone(name);
  if (!canonical || !isSpeltAsIana(name, canonical)) return undefined;
  const format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
  return (instant) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([-+])(\d+):(\d+)/.exec(format.format(instant)) ?? [];
    return (sign === '-' ? -60_000 : 60_000) * (Number(hours) * 60 + Number(minutes));
  };
}
