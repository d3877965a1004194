/** Printing `status`, once or as it changes. */
import type { Report } from '../model/report.ts';
import type { Invocation } from '../model/request.ts';
import { refOf } from '../ray/meta.ts';
import { jsonDocument, printDocument } from './document.ts';
import { type OutputFormat, print, printNames } from './lines.ts';
import { detailOf } from './status-detail.ts';
import { heading, rowOf, summaryOf } from './status-table.ts';
import { columnWidths, table, widthOf } from './table.ts';

export interface StatusView extends Invocation {
  readonly output: OutputFormat;
  readonly context: string;
  readonly allNamespaces: boolean;
  /** One object was named. */
  readonly detailed: boolean;
  /** The API server's time. */
  readonly now: () => number;
}

const { stdout } = process;

const columnsOf = (view: StatusView) => ({ namespace: view.allNamespaces, wide: view.output === 'wide' });

export async function printStatus(reports: readonly Report[], view: StatusView): Promise<void> {
  const { output } = view;
  const [first] = reports;
  const [width, now] = [widthOf(stdout), view.now()];
  if (output === 'json' || output === 'yaml') await printDocument(reports, output);
  else if (output === 'name') printNames(reports);
  else if (first && view.detailed && output !== 'wide')
    print(stdout, detailOf(first, { ...view, width, now }));
  else if (first) {
    const columns = columnsOf(view);
    print(stdout, [
      ...table([heading(columns), ...reports.map((each) => rowOf(each, columns, now))], width),
      summaryOf(reports),
    ]);
  }
}

/** What could not be read, each once. A table has no room to say it in full. */
export const unreadIn = (reports: readonly Report[]): Set<string> =>
  new Set(
    reports.flatMap(({ findings }) =>
      findings.flatMap(({ id, message }) => (id === 'partial' ? message : [])),
    ),
  );

/** What counts as a change. Messages are left out where they hold ages, which change by themselves. */
const essence = ({ findings, ...report }: Report): string =>
  JSON.stringify([report, findings.map(({ id, severity }) => [id, severity])]);

const gone = (report: Report): Report => ({
  ...report,
  phase: 'Absent',
  message: 'deleted, or no longer selected',
  pods: { desired: 0, existing: null, ready: null, terminating: null },
  gpus: null,
  cpus: null,
  memoryBytes: null,
  loadBalancers: null,
  findings: [],
});

/** Text gets a row for each object that changed; JSON and YAML, the whole state at each change. */
export class StatusWatch {
  private shown?: Map<string, { report: Report; essence: string }>;
  private widths?: number[];

  constructor(private readonly view: StatusView) {}

  async show(reports: readonly Report[]): Promise<void> {
    const { shown: before, view } = this;
    const shown = new Map(
      reports.map((report) => [`${report.namespace}/${refOf(report)}`, { report, essence: essence(report) }]),
    );
    this.shown = shown;
    const changed = [
      ...[...shown].flatMap(([key, now]) => (before?.get(key)?.essence === now.essence ? [] : now.report)),
      ...[...(before ?? [])].flatMap(([key, { report }]) => (shown.has(key) ? [] : gone(report))),
    ];
    if (before && changed.length === 0) return;

    if (view.output === 'json') stdout.write(`${jsonDocument(reports)}\n`);
    else if (view.output === 'yaml') {
      stdout.write('---\n');
      await printDocument(reports, 'yaml');
    } else if (view.output === 'name') printNames(changed);
    else if (changed.length > 0) {
      const columns = columnsOf(view);
      const rows = [
        ...(this.widths ? [] : [heading(columns)]),
        ...changed.map((each) => rowOf(each, columns, view.now())),
      ];
      // Room for the longest phase from the start keeps later rows in line.
      this.widths = columnWidths(
        rows,
        this.widths ?? heading(columns).map((title) => (title === 'PHASE' ? 'Suspending'.length : 1)),
      );
      print(stdout, table(rows, widthOf(stdout), this.widths));
    }
  }
}
