import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parseAllDocuments, type Tags } from 'yaml';
import { systemErrorText, UserError } from '../../util/errors.ts';

/** Reads a file that the configuration names. `what` says what it is for, as in "client key". */
export function readConfigFile(what: string, path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const cause = systemErrorText(error) ?? (error as Error).message;
    throw new UserError(`cannot read the ${what} ${path}: ${cause}; check the path and its permissions`);
  }
}

/** A certificate or key in base64, which a kubeconfig gives either as a file or inline. */
export function readPemData(what: string, path: string | undefined, inline: string | undefined) {
  if (!path) return inline || undefined;
  const data = readConfigFile(what, path).toString('base64');
  // client-node takes an empty authority for none, and would then trust the runtime's whole list.
  if (!data) throw new UserError(`the ${what} ${path} is empty; mend that file`);
  return data;
}

export class InvalidYamlError extends UserError {}

/** The documents of a YAML or JSON file. Errors give only a line number, since the text may hold secrets. */
export function readYamlFile(what: string, path: string): unknown[] {
  const text = legacyHookDecode(readConfigFile(what, path), 'utf-8');
  const options = {
    version: '1.1',
    uniqueKeys: false,
    customTags: withoutTimes,
    logLevel: 'silent',
  } as const;
  return parseAllDocuments(text, options).map((document) => {
    const [error] = document.errors;
    const line = error?.linePos ? ` at line ${error.linePos[0].line}` : '';
    const invalid = new InvalidYamlError(`the ${what} ${path} is not valid YAML${line}; mend that file`);
    if (error) throw invalid;
    try {
      return document.toJS() as unknown;
    } catch {
      throw invalid;
    }
  });
}

/** Go's YAML leaves `2026-01-02` and `12:30` as text, and a context or namespace may have such a name. */
function withoutTimes(tags: Tags): Tags {
  return tags.filter(
    (tag) => typeof tag === 'string' || !(tag.tag.endsWith(':timestamp') || tag.format === 'TIME'),
  );
}
