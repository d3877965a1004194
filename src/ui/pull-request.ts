/** The findings of `validate` in the formats that put them on the lines of a pull request. */
import { isAbsolute, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Severity } from '../model/validation.ts';
import { EXECUTABLE, VERSION } from '../util/program.ts';
import { CATALOG } from '../validate/catalog.ts';
import type { ValidationFinding } from '../validate/report.ts';
import { severityOf } from '../validate/rule.ts';
import { printable } from './text.ts';

export interface LineComment extends Pick<ValidationFinding, 'id' | 'severity' | 'file' | 'line'> {
  readonly text: string;
  /** Such as `rayjob/train in ml`. */
  readonly subject?: string;
}

/** In the place of a rule's id. */
export const UNREADABLE = 'unreadable';

/** Standard input and URLs are named in angle brackets. */
const pathOf = ({ file }: LineComment): string | undefined => (file?.startsWith('<') ? undefined : file);

const percentEncoded = (text: string, special: RegExp): string =>
  printable(text).replaceAll(special, encodeURIComponent);

/** A workflow command of GitHub Actions. */
export function githubCommand(comment: LineComment): string {
  const { id, severity, line, text } = comment;
  const file = pathOf(comment)?.split(sep).join('/').replace(/^\.\//, '');
  const properties = Object.entries({ file, line: file && line, title: id }).flatMap(([key, value]) =>
    value ? `${key}=${percentEncoded(String(value), /[%:,]/g)}` : [],
  );
  return `::${severity === 'info' ? 'notice' : severity} ${properties.join()}::${percentEncoded(file || !line ? text : `line ${line}: ${text}`, /%/g)}`;
}

const uriOf = (path: string): string =>
  isAbsolute(path)
    ? pathToFileURL(path).href
    : path
        .split(sep)
        .filter((part) => part !== '.')
        .map(encodeURIComponent)
        .join('/');

function locationOf(comment: LineComment): object {
  const { file, line, subject } = comment;
  // Code scanning takes no result without a file, so standard input counts as one.
  const path = pathOf(comment) ?? file?.slice(1, -1);
  return {
    physicalLocation: path && { artifactLocation: { uri: uriOf(path) }, region: line && { startLine: line } },
    logicalLocations: subject && [{ fullyQualifiedName: subject, kind: 'resource' }],
  };
}

const levelOf = (severity: Severity): string => (severity === 'info' ? 'note' : severity);

/** SARIF 2.1.0. */
export function sarifLog(comments: readonly LineComment[]): object {
  const used = new Set(comments.map(({ id }) => id));
  const rules = Object.values(CATALOG)
    .flat()
    .filter(({ id }) => used.has(id))
    .map((rule) => ({
      id: rule.id,
      shortDescription: { text: rule.message },
      help: { text: rule.fix },
      defaultConfiguration: { level: levelOf(severityOf(rule)) },
    }));
  const unreadable = used.has(UNREADABLE)
    ? [{ id: UNREADABLE, shortDescription: { text: 'a file cannot be read as manifests' } }]
    : [];
  const results = comments.map((comment) => ({
    ruleId: comment.id,
    level: levelOf(comment.severity),
    message: { text: comment.text },
    locations: [locationOf(comment)],
  }));
  return {
    version: '2.1.0',
    runs: [
      { tool: { driver: { name: EXECUTABLE, version: VERSION, rules: [...rules, ...unreadable] } }, results },
    ],
  };
}
