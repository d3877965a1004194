import { setImmediate } from 'node:timers/promises';
import { isRayObject, validate, type ValidateOptions } from '../validate/index.ts';
import { findingOf, identify, type ValidationReport } from '../validate/report.ts';
import { duplicateKey, mergedKey } from '../validate/rules/object.ts';
import { ManifestError } from './errors.ts';
import type { Source } from './files.ts';
import { type Manifest, parseManifests } from './parse.ts';

export interface UnreadableSource {
  readonly file: string;
  readonly line: number | undefined;
  readonly reason: string;
}

export interface CheckedSources {
  readonly reports: readonly ValidationReport[];
  readonly unreadable: readonly UnreadableSource[];
  readonly sources: number;
  /** Objects of kinds that are not Ray's. */
  readonly others: number;
}

function reportOn(manifest: Manifest, file: string, options: ValidateOptions): ValidationReport {
  const violations = validate(manifest.value, options).map((violation) => ({
    ...findingOf(violation),
    file,
    line: manifest.lineOf(violation.path),
  }));
  const lostKeys = manifest.overwritten.map(({ by, path, line }) => ({
    ...findingOf({
      ...(by === 'key' ? duplicateKey : mergedKey),
      severity: 'warning',
      enforcer: 'advice',
      path,
    }),
    file,
    line,
  }));
  const findings = [...violations, ...lostKeys].toSorted((a, b) => a.line - b.line);
  return { ...identify(manifest.value), file, line: manifest.lineOf([]), findings };
}

/** Validates every Ray object of every source. One that cannot be read does not stop the others. */
export async function checkSources(
  sources: AsyncIterable<Source> | Iterable<Source>,
  options: ValidateOptions,
): Promise<CheckedSources> {
  const reports: ValidationReport[] = [];
  const unreadable: UnreadableSource[] = [];
  const count = { sources: 0, others: 0 };
  for await (const { name, read } of sources) {
    count.sources += 1;
    try {
      for (const manifest of parseManifests(await read())) {
        if (isRayObject(manifest.value)) reports.push(reportOn(manifest, name, options));
        else count.others += 1;
        // Ctrl-C is heard only between turns of the event loop.
        await setImmediate();
      }
    } catch (error) {
      if (!(error instanceof ManifestError)) throw error;
      unreadable.push({ file: name, line: error.line, reason: error.message });
    }
  }
  return { reports, unreadable, ...count };
}
