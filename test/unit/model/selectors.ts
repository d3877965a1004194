/** Label and field selectors. Syntax that is not modelled throws, so that it never passes for "no match". */
import type { Collection } from '../../../src/kube/api.ts';

type Lookup = (key: string) => string | undefined;

const REQUIREMENT = /^(!?)([\w./-]+)(?:(!=|=)([\w.-]*)| (in|notin) \(([\w.,-]*)\))?$/;

function parseRequirement(text: string): (lookup: Lookup) => boolean {
  const match = REQUIREMENT.exec(text);
  if (!match) throw new Error(`the selector "${text}" is not modelled`);
  const [, not, key, equality, value, membership, list] = match;
  const values = (value ?? list)?.split(',');
  const isNegated = not === '!' || equality === '!=' || membership === 'notin';
  return (lookup) => {
    const found = lookup(key!);
    return (found !== undefined && (values?.includes(found) ?? true)) !== isNegated;
  };
}

/** Splits at the commas that are outside parentheses. */
const parseSelector = (selector = '') => (selector.match(/(?:\(.*?\)|[^,])+/g) ?? []).map(parseRequirement);

/** Tells whether an object is in the collection's namespace and matches its selectors. */
export function matcherFor({ namespace, labelSelector, fieldSelector }: Collection): (object) => boolean {
  const [labels, fields] = [parseSelector(labelSelector), parseSelector(fieldSelector)];
  return (object) =>
    (!namespace || object.metadata.namespace === namespace) &&
    labels.every((holds) => holds((key) => object.metadata.labels?.[key])) &&
    fields.every((holds) => holds((path) => path.split('.').reduce((part, key) => part?.[key], object)));
}
