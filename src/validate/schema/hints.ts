/** What was probably meant by a key that the schema does not have there. */
import { closest } from '../../util/closest.ts';
import type { Path } from '../field.ts';
import { formatPath } from '../report.ts';
import type { ObjectShape, Shape } from './shape.ts';

/** Fields that KubeRay has removed, or that another kind spells otherwise, and the field that stands in their place. */
const REPLACED_BY = new Map([
  ['serveConfig', 'serveConfigV2'],
  ['runtimeEnv', 'runtimeEnvYAML'],
  ['deletionPolicy', 'deletionStrategy'],
  ['rayClusterSpec', 'rayClusterConfig'],
  ['rayClusterConfig', 'rayClusterSpec'],
]);

/** Nearly every object has these, so finding one elsewhere says nothing. */
const EVERYWHERE = ['name', 'type', 'key', 'value', 'path', 'mode', 'port', 'resource'];
/** These repeat a container's fields, and are seldom where one was meant to go. */
const SIDE_BRANCHES = ['autoscalerOptions', 'submitterPodTemplate', 'historyServerOptions', 'initContainers'];
/** From a cluster's spec to the resources of a container. */
const MAX_DESCENT = 5;

/** An object that is being checked. */
export interface Scope {
  readonly shape: ObjectShape;
  readonly path: Path;
}

function asScope(shape: Shape, path: Path): Scope[] {
  if (shape.type === 'list') return asScope(shape.item, [...path, 0]);
  return shape.type === 'object' ? [{ shape, path }] : [];
}

const childrenOf = ({ shape, path }: Scope): Scope[] =>
  [...shape.fields].flatMap(([key, child]) =>
    SIDE_BRANCHES.includes(key) ? [] : asScope(child, [...path, key]),
  );

/** The object that has such a field and is the fewest steps away, going up and then down. */
function nearestHome(key: string, scopes: readonly Scope[]): Scope | undefined {
  let reached: Scope[] = [];
  const ancestors = scopes.toReversed();
  for (let steps = 0; steps <= MAX_DESCENT || steps < ancestors.length; steps++) {
    const descendants = steps <= MAX_DESCENT ? reached.flatMap(childrenOf) : [];
    reached = [...ancestors.slice(steps, steps + 1), ...descendants];
    const home = reached.find(({ shape }) => shape.fields.has(key));
    if (home) return home;
  }
  return undefined;
}

export function replacementFor(key: string, { fields }: ObjectShape): string | undefined {
  const replacement = REPLACED_BY.get(key);
  return replacement && fields.has(replacement) ? `Use ${replacement}.` : undefined;
}

/** `scopes` runs from the root down to the object that has the key. */
export function hintFor(key: string, scopes: readonly Scope[]): string | undefined {
  const shape = scopes.at(-1)?.shape;
  if (!shape || key.length > 100) return undefined;
  if (key.includes('\u00a0')) return 'It has a no-break space; replace those with spaces.';
  const known = [...shape.fields.keys()];
  const plain = (text: string) => text.toLowerCase().replaceAll(/[-_]/g, '');
  const respelt = known.find((each) => plain(each).replace(/s$/, '') === plain(key).replace(/s$/, ''));
  if (respelt) return `Write ${respelt}.`;
  if (key === 'replicas' && shape.fields.has('headService')) return 'Remove it: there is always one head.';
  if (shape.fields.has('limits') && /^(cpu|memory|gpu)$|\//.test(key))
    return 'Move it under limits or requests.';
  const replacement = replacementFor(key, shape);
  if (replacement) return replacement;
  const home = EVERYWHERE.includes(key) ? undefined : nearestHome(key, scopes);
  if (home)
    return home.path.length > 0 ? `Move it under ${formatPath(home.path)}.` : 'Move it to the top level.';
  const similar = key.length > 4 ? closest(key, known) : undefined;
  return similar && `Did you mean ${similar}?`;
}
