/** String formats, exactly as Kubernetes and Go's standard library accept them. */

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/;
const LABEL_NAME = /^[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/;

export function isDns1123Label(text: string): boolean {
  return text.length <= 63 && DNS_LABEL.test(text);
}

export function isDns1035Label(text: string): boolean {
  return isDns1123Label(text) && !/^\d/.test(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && text.split('.').every((label) => DNS_LABEL.test(label));
}

export function isLabelValue(text: string): boolean {
  return text === '' || (text.length <= 63 && LABEL_NAME.test(text));
}

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  return name !== '' && isLabelValue(name) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)));
}

export function isQuantity(text: string): boolean {
  return /^[-+]?(\d+(\.\d*)?|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?(\d+(\.\d*)?|\.\d+))?$/.test(text);
}

/** Go's `strconv.ParseBool`. */
export function parseBoolean(text: string): boolean | undefined {
  if (/^([1tT]|true|True|TRUE)$/.test(text)) return true;
  return /^([0fF]|false|False|FALSE)$/.test(text) ? false : undefined;
}

/** Go's `strconv.Atoi`; NaN where that fails. */
export function parseInteger(text: string): number {
  return /^[-+]?\d+$/.test(text) && Math.abs(Number(text)) < 2 ** 63 ? Number(text) : Number.NaN;
}

const NANOSECONDS = new Map([
  ['ns', 1],
  ['us', 1e3],
  ['\u00b5s', 1e3],
  ['\u03bcs', 1e3],
  ['ms', 1e6],
  ['s', 1e9],
  ['m', 60e9],
  ['h', 3600e9],
]);

/** Go's `time.ParseDuration`, in nanoseconds; NaN where that fails. */
export function parseDuration(text: string): number {
  const unsigned = text.replace(/^[-+]/, '');
  if (unsigned === '0') return 0;
  let total = 0;
  let length = 0;
  for (const [part, amount, unit = ''] of unsigned.matchAll(/(\d+(?:\.\d*)?|\.\d+)([^\d.]*)/gy)) {
    total += Math.trunc(Number(amount) * (NANOSECONDS.get(unit) ?? Number.NaN));
    length += part.length;
  }
  if (length === 0 || length < unsigned.length || total >= 2 ** 63) return Number.NaN;
  return text.startsWith('-') ? -total : total;
}

/** Whether a Ray version is readable and recent enough, by Kubernetes' `version.ParseGeneric`. */
export function isVersionAtLeast(text: string, major: number, minor: number): boolean {
  const match = /^\s*v?(0|[1-9]\d*)\.(\d+)(?!\d)[^\n]*$/.exec(text);
  return match !== null && (Number(match[1]) - major || Number(match[2]) - minor) >= 0;
}
