/** Kubernetes' quantities, such as `500m` and `8Gi`. */

const SUFFIXES: Readonly<Record<string, number>> = {
  n: 1e-9,
  u: 1e-6,
  m: 1e-3,
  ...Object.fromEntries(['k', 'M', 'G', 'T', 'P', 'E'].map((unit, power) => [unit, 1000 ** (power + 1)])),
  ...Object.fromEntries(
    ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'].map((unit, power) => [unit, 1024 ** (power + 1)]),
  ),
};

export function quantity(value: string | number): number {
  const [, number, suffix = ''] = /^(.*?)([numkMGTPE]|[KMGTPE]i)?$/.exec(String(value)) ?? [];
  return Number(number) * (SUFFIXES[suffix] ?? 1) || 0;
}
