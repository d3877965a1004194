/** Reading one endpoint into a `Reading`. A request that fails gives one with a problem; none rejects. */
import * as v from 'valibot';
import type { Moment, Reading } from '../../model/head.ts';
import { withTimeout } from '../../util/cancellation.ts';
import type { HeadClient } from './client.ts';
import { readRows, ShapeError } from './json.ts';
import { stateList } from './schemas.ts';

/**
 * How long a head may be silent. A limit on the whole answer would also count the time that the plugin
 * spends reading other heads' long answers.
 */
const HEAD_TIMEOUT_MS = 10_000;
const WHOLE_ANSWER_TIMEOUT_MS = 120_000;
/** The state API refuses a higher limit. */
const MAX_ROWS = 10_000;

/** What becomes of a row: it is kept, it gives only the moment at which it ended, or it is passed over. */
export type Selected<Row> = { readonly keep: Row } | { readonly end: Moment | undefined } | undefined;

export interface Endpoint<Schema extends v.GenericSchema, Row> {
  readonly path: string;
  /** Where the rows are in the answer. */
  readonly rowsAt: readonly string[];
  readonly schema: Schema;
  select(row: v.InferOutput<Schema>, key: string): Selected<Row>;
  /** Why the rows are not all, from what surrounds them. */
  whyCut?(document: unknown, rowCount: number): string | undefined;
  readonly timeoutMs?: number;
  readonly maxRows?: number;
}

export async function readEndpoint<Schema extends v.GenericSchema, Row>(
  head: HeadClient,
  endpoint: Endpoint<Schema, Row>,
  parent: AbortSignal,
): Promise<Reading<Row> & { readonly isCut?: boolean }> {
  const { path, rowsAt, schema, timeoutMs = HEAD_TIMEOUT_MS, maxRows = MAX_ROWS } = endpoint;
  const rows: Row[] = [];
  let [rowCount, isMisshapen, hasTooMany] = [0, false, false];
  let lastEnd: Moment | undefined;

  function onRow(value: unknown, key: string): void {
    rowCount++;
    const parsed = v.safeParse(schema, value);
    // The rows after a wrong one may still show work.
    isMisshapen ||= !parsed.success;
    const selected = parsed.success ? endpoint.select(parsed.output, key) : undefined;
    if (!selected) return;
    if ('end' in selected) lastEnd = (selected.end?.at ?? 0) > (lastEnd?.at ?? 0) ? selected.end : lastEnd;
    else if (rows.length < maxRows) rows.push(selected.keep);
    else hasTooMany = true;
  }

  try {
    const document = await withTimeout(WHOLE_ANSWER_TIMEOUT_MS, parent, (signal) =>
      readRows(head.get(path, timeoutMs, signal), rowsAt, onRow),
    );
    if (isMisshapen) throw new ShapeError();
    const cut = hasTooMany ? `it has over ${maxRows} rows` : endpoint.whyCut?.(document, rowCount);
    const problem = cut && `the head's list at ${path.replace(/\?.*/, '')} is cut: ${cut}`;
    return { rows, lastEnd, problem, isCut: cut !== undefined };
  } catch (error) {
    return { rows, lastEnd, problem: head.explain(error, path) };
  }
}

/** An empty map must not pass for an empty list. */
export function requireList(document: unknown): undefined {
  if (!Array.isArray(document)) throw new ShapeError();
}

function whyStateListIsCut(document: unknown, rowCount: number): string | undefined {
  if (!v.is(stateList, document)) throw new ShapeError();
  const { total, num_after_truncation: seen, num_filtered: matching, ...notes } = document.data.result;
  if (seen < total)
    return `Ray looked at ${seen} of ${total}; raise RAY_MAX_LIMIT_FROM_DATA_SOURCE on the head`;
  if (rowCount < matching) return `Ray gave ${rowCount} of ${matching}`;
  return notes.partial_failure_warning || notes.warnings?.length
    ? 'Ray says that it is partial; try again'
    : undefined;
}

/** The common parts of a list from the state API, with one filter. */
export function stateApi(list: string, [key, predicate, value]: readonly [string, '=' | '!=', string]) {
  const query = new URLSearchParams({
    limit: String(MAX_ROWS),
    detail: 'true',
    filter_keys: key,
    filter_predicates: predicate,
    filter_values: value,
  });
  return {
    path: `/api/v0/${list}?${query}`,
    rowsAt: ['data', 'result', 'result'],
    whyCut: whyStateListIsCut,
  };
}
