/** The guard against a suspension that a GitOps tool would undo. */

import { Annotation } from '../../model/annotations.ts';
import type { RayObject } from '../../model/objects.ts';
import type { StepResult } from '../../model/plan.ts';
import type { Request } from '../../model/request.ts';
import type { Text } from '../../model/text.ts';
import { HOUR_MS } from '../../util/duration.ts';
import { kubectl } from '../messages/suggestions.ts';
import {
  correctsDrift,
  fluxSourceOf,
  isAppliedFromGit,
  isReplacedByArgo,
  mayRevert,
  type Setter,
  setterOf,
  type Tool,
  writesSpec,
} from '../state/gitops.ts';
import { createdAt, refOf } from '../state/metadata.ts';
import type { PlanBuilder } from './plan-builder.ts';
import { checkGuards, type Guard, refuse } from './step.ts';

const NAMES: Readonly<Record<Tool, string>> = {
  flux: 'Flux',
  'flux-helm': 'A Flux HelmRelease',
  argo: 'Argo CD',
  'config-sync': 'Config Sync',
  helm: 'Helm',
  terraform: 'Terraform',
};

/**
 * The operator's first update of a RayJob or RayService drops a `false`, and its field manager with it. A tool that
 * reverts has put it back within this time.
 */
const FIRST_DRIFT_MS = HOUR_MS;

const ignoreRule = (tool: Tool, field: string): string | undefined =>
  ({
    flux: `list /spec/${field} under the Kustomization's spec.ignore`,
    'flux-helm': `list /spec/${field} under driftDetection.ignore`,
    argo: `list /spec/${field} under ignoreDifferences, with RespectIgnoreDifferences=true`,
    'config-sync': 'annotate it there with client.lifecycle.config.k8s.io/mutation: ignore',
  })[tool as string];

const howToForget = (object: RayObject, { isRemembered }: Setter): Text =>
  isRemembered
    ? [
        '. That is remembered from an earlier suspension; once Git no longer sets the field, run ',
        kubectl('annotate', object, `${Annotation.gitOps}-`),
      ]
    : '';

/** Undefined while Flux is being asked. */
function reverts(plan: PlanBuilder, setter: Setter, field: string): boolean | undefined {
  const { object } = plan.snapshot;
  if (!mayRevert(object, setter)) return false;
  const source = fluxSourceOf(object, setter.tool);
  if (!source) return true;
  const settings = plan.ask({ about: 'flux', source });
  if (!settings?.problem) return settings && correctsDrift(source, settings, object, field);
  // A HelmRelease corrects no drift by default. A person can see whether this one did, and a CronJob cannot.
  if (source.kind === 'Kustomization' || plan.input.request.verb === 'enforce') return true;
  plan.note(
    'warning',
    `not checked whether ${refOf(source)} corrects drift, and so would revert it: ${settings.problem}`,
  );
  return false;
}

function warnOfNextApply(plan: PlanBuilder, setter: Setter, field: string): void {
  const { tool } = setter;
  const outcome = {
    'flux-helm': 'its next upgrade may undo the suspension',
    helm: 'helm upgrade will fail on a conflict until it is resumed',
    terraform: 'terraform apply will fail on a conflict until it is resumed',
  }[tool as string];
  if (outcome)
    plan.note('warning', [
      `${NAMES[tool]} sets spec.${field}, so ${outcome}`,
      howToForget(plan.snapshot.object, setter),
    ]);
}

function checkField(plan: PlanBuilder, request: Request, field: string): StepResult {
  const { object } = plan.snapshot;
  const setter = setterOf(object, field);
  if (!setter) {
    const isNew = plan.input.now - createdAt(object) < FIRST_DRIFT_MS;
    if (
      isNew &&
      plan.snapshot.traits.runsInChildClusters &&
      !(field in object.spec) &&
      isAppliedFromGit(object)
    )
      plan.note(
        'note',
        `if Git sets spec.${field}: false, this will be reverted; that does not show before its second sync`,
      );
    return 'done';
  }
  const isOverridden = request.force || request.ignore?.includes('gitops');
  const isReverted = !isOverridden && reverts(plan, setter, field);
  if (isReverted === undefined) return 'waiting';
  if (!isReverted) {
    warnOfNextApply(plan, setter, field);
    return 'done';
  }
  const override =
    plan.input.request.verb === 'enforce' ? 'set its policy to off' : 'use --ignore=gitops or --force';
  const remedy = `take it out of Git, ${ignoreRule(setter.tool, field)}, or ${override}`;
  return refuse(
    `${NAMES[setter.tool]} sets spec.${field} and would revert it; ${remedy}`,
    howToForget(object, setter),
  );
}

export const notRevertedByGitOps =
  (fields: readonly string[]): Guard =>
  (plan, request) => {
    if (!writesSpec(plan.snapshot)) return 'done';
    const allowed = checkGuards(
      plan,
      request,
      fields.map((field) => () => checkField(plan, request, field)),
    );
    if (allowed === 'done' && isReplacedByArgo(plan.snapshot.object))
      plan.note(
        'warning',
        'Argo CD replaces the whole object at its next sync (Replace=true), which drops the suspension and its record',
      );
    return allowed;
  };
