/** The operator pastes each of `rayStartParams` into a shell line as `--KEY=VALUE`, without quoting it. */
import { type Rule, withDetail } from '../rule.ts';
import type { ClusterView, GroupView } from '../views.ts';

const TAKE_JSON = ['resources', 'system-config'];

/** Quoted text, an escaped character, or any other one. */
const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(.)/gs;

/** The first word as the shell would hand it on, and what follows it. Undefined if a quote is left open. */
function firstWord(text: string): { word: string; rest: string } | undefined {
  let word = '';
  for (const { 1: single, 2: double, 3: escaped, 4: bare, index } of text.matchAll(PIECE)) {
    if (bare === "'" || bare === '"') return undefined;
    if (bare && /[\s;&|<>()]/.test(bare)) return { word, rest: text.slice(index).trim() };
    word += single ?? double?.replaceAll(/\\(["\\])/g, '$1') ?? escaped ?? bare;
  }
  return { word, rest: '' };
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function whyBroken(key: string, text: string): string | undefined {
  // What the shell substitutes cannot be foreseen.
  if (/[$`]/.test(text) || text.length > 65_536) return undefined;
  const { word, rest = '' } = firstWord(text) ?? {};
  if (word === undefined) return 'a quote is not closed';
  // People put further flags, or a further command, after a value on purpose.
  if (rest !== '' && !/^(--|[;&|>])/.test(rest)) return 'the shell splits it';
  return TAKE_JSON.includes(key) && !isJson(word)
    ? 'once the shell has taken its quotes, it is not JSON'
    : undefined;
}

function usesGeneratedCommand({ container }: GroupView, { annotations }: ClusterView): boolean {
  const words = [...container.get('command').items, ...container.get('args').items].map(({ text }) => text);
  return (
    annotations.get('ray.io/overwrite-container-cmd').text.toLowerCase() !== 'true' &&
    !words.join(' ').includes('ray start')
  );
}

const parametersOf = (cluster: ClusterView) =>
  cluster.groups
    .filter((group) => usesGeneratedCommand(group, cluster))
    .flatMap(({ startParams }) => startParams.keys.map((key) => ({ key, field: startParams.get(key) })))
    .filter(({ field }) => typeof field.value === 'string');

export const startParamRules: readonly Rule<ClusterView>[] = [
  {
    id: 'start-param-quoting',
    by: { ray: '1.1' },
    message: 'ray start will not get this value whole',
    fix: String.raw`Quote it for the shell as well as for YAML: resources: '"{\"widget\": 1}"'.`,
    check: (cluster) =>
      parametersOf(cluster).map(({ key, field }) => withDetail(field, whyBroken(key, field.text))),
  },
  {
    id: 'start-param-name',
    by: { ray: '1.1' },
    message: 'ray start has no such option',
    fix: 'Write it with hyphens between its words and none before them, as in num-cpus.',
    check: (cluster) =>
      parametersOf(cluster).map(
        ({ key, field }) => /^-|_|[A-Z]/.test(key) && field.text.toLowerCase() !== 'false' && field,
      ),
  },
];
