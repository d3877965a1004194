import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parseAllDocuments, type Tags } from 'yaml';
import { systemErrorText, UserError } from '../util/errors.ts';

/** Reads a file that the configuration names. `what` says what it is for, as in "client key". */
export function readConfigFile(what: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const cause = systemErrorText(error) ?? (error as Error).message;
    throw new UserError(`cannot read the ${what} ${path}: ${cause}; check the path and its permissions`);
  }
}

/** The documents of a YAML or JSON file. An error gives a position only, for the text holds secrets. */
export function readYamlFile(what: string, path: string): unknown[] {
  const text = legacyHookDecode(readConfigFile(what, path), 'utf-8');
  const options = {
    version: '1.1',
    uniqueKeys: false,
    customTags: withoutTimes,
    logLevel: 'silent',
  } as const;
  return parseAllDocuments(text, options).map((document) => {
    const [fault] = document.errors;
    const line = fault?.linePos ? ` at line ${fault.linePos[0].line}` : '';
    const invalid = new UserError(`the ${what} ${path} is not valid YAML${line}; mend that file`);
    if (fault) throw invalid;
    try {
      return document.toJS() as unknown;
    } catch {
      throw invalid;
    }
  });
}

/** Go's YAML leaves `2026-01-02` and `12:30` as text, and both make good names. */
function withoutTimes(tags: Tags): Tags {
  return tags.filter(
    (tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || tag.format === 'TIME'),
  );
}
