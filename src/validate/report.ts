import type { Violation } from '../model/validation.ts';
import { Field, type Path } from './field.ts';

/** A violation as it is printed. */
export interface ValidationFinding extends Omit<Violation, 'path'> {
  readonly path: string;
  readonly file?: string;
  readonly line?: number;
}

/** What `validate` says of one Ray object. */
export interface ValidationReport {
  readonly kind: string;
  readonly namespace?: string;
  /** Or `generateName`. */
  readonly name: string;
  readonly file?: string;
  readonly line?: number;
  readonly findings: readonly ValidationFinding[];
}

/** `spec.workerGroupSpecs[0].labels["ray.io/zone"]` */
export function formatPath(path: Path): string {
  const steps = path.map((key) =>
    typeof key === 'string' && /^[\w-]+$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`,
  );
  return steps.join('').replace(/^\./, '');
}

export function findingOf({ id, severity, enforcer, message, fix, path }: Violation): ValidationFinding {
  return { id, severity, enforcer, message, fix, path: formatPath(path) };
}

export function identify(object: unknown): Pick<ValidationReport, 'kind' | 'namespace' | 'name'> {
  const root = new Field(object);
  const metadata = root.get('metadata');
  return {
    kind: root.get('kind').text,
    namespace: metadata.get('namespace').ifNonEmpty?.text,
    name: metadata.get('name').text || metadata.get('generateName').text,
  };
}
