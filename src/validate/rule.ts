import type { Enforcer, Severity, Violation } from '../model/validation.ts';
import { Field } from './field.ts';
import { type Gate, isOpen, type Operator } from './gates.ts';
import { type Release, since, until } from './versions.ts';

/** All that the rule reference says of a rule. */
export interface RuleInfo {
  readonly id: string;
  /** Who objects, and from which KubeRay release. */
  readonly by: Readonly<Partial<Record<Enforcer, Release>>>;
  /** The last release that has the rule. */
  readonly until?: Release;
  /** By default `warning` for advice and `error` for the rest. */
  readonly severity?: Severity;
  /** The rule holds only while this gate is in this state. Where that is unknown, it is a warning. */
  readonly gate?: readonly [Gate, 'on' | 'off'];
  /** Never quotes a string from the object, which is how passwords and tokens stay out of the output. */
  readonly message: string;
  readonly fix: string;
}

/** Where a rule is broken, with a detail if the message cannot say it all. False and undefined are no hit. */
export type Hit = Field | { readonly at: Field; readonly detail: string } | false | undefined;

export interface Rule<Subject> extends RuleInfo {
  readonly check: (subject: Subject) => Hit | readonly Hit[];
}

/** Where several object, the first of these is named. */
const ENFORCERS: readonly Enforcer[] = ['reconciler', 'crd', 'webhook', 'kueue', 'advice'];

export function severityOf(rule: RuleInfo): Severity {
  return rule.severity ?? (rule.by.advice ? 'warning' : 'error');
}

/** The rule that a feature is used while its gate is off. */
export function gateRule<Subject>(
  rule: Pick<Rule<Subject>, 'id' | 'by' | 'check'> & { readonly gate: Gate; readonly feature: string },
): Rule<Subject> {
  return {
    ...rule,
    gate: [rule.gate, 'off'],
    message: `${rule.feature} needs the feature gate ${rule.gate}`,
    fix: `Run the operator with --feature-gates=${rule.gate}=true; if it does, pass the same flag here.`,
  };
}

/** How this operator treats a breach of the rule, or undefined if it does not have the rule. */
function standing(rule: RuleInfo, operator: Operator): Pick<Violation, 'severity' | 'enforcer'> | undefined {
  const enforcer = ENFORCERS.find((each) => rule.by[each] && since(operator.version, rule.by[each]));
  if (!enforcer || !until(operator.version, rule.until)) return undefined;
  if (rule.gate) {
    const open = isOpen(rule.gate[0], operator);
    if (open === undefined) return { severity: 'warning', enforcer };
    if (open !== (rule.gate[1] === 'on')) return undefined;
  }
  return { severity: severityOf(rule), enforcer };
}

function violationOf(rule: RuleInfo, hit: Hit, operator: Operator): Violation | undefined {
  const verdict = hit && standing(rule, operator);
  if (!verdict) return undefined;
  const [at, message] =
    hit instanceof Field ? [hit, rule.message] : [hit.at, `${rule.message}: ${hit.detail}`];
  return { id: rule.id, ...verdict, message, fix: rule.fix, path: at.path };
}

export function applyRules<Subject>(
  rules: readonly Rule<Subject>[],
  subject: Subject,
  operator: Operator,
): Violation[] {
  const violations: Violation[] = [];
  for (const rule of rules) {
    const found = rule.check(subject);
    if (!found) continue;
    for (const hit of Array.isArray(found) ? found : [found]) {
      const violation = violationOf(rule, hit, operator);
      if (violation) violations.push(violation);
    }
  }
  return violations;
}
