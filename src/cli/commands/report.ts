import { existsSync, statSync } from 'node:fs';
import { isatty } from 'node:tty';
import { Failure, UsageError } from '../../base/errors.ts';
import { plural } from '../../base/text.ts';
import { compare, type Comparison } from '../../insight/report/compare.ts';
import { ReportBuilder, type Report } from '../../insight/report/report.ts';
import { gzipMember, isGzipName } from '../../os/gzip.ts';
import { notice, print, progress } from '../../os/output.ts';
import { comparisonHtml, reportHtml } from '../../outputs/report/html.ts';
import { comparisonJson, reportJson } from '../../outputs/report/json.ts';
import { comparisonText, reportText } from '../../outputs/report/text.ts';
import { Recording } from '../../sources/recording/recording.ts';
import { chooseFormat, chooseFormatName, refuseFlags, type Flags } from '../flags.ts';

interface ReportFormat {
  report: (report: Report) => string;
  comparison: (comparison: Comparison) => string;
}

const REPORT_FORMATS: Record<string, ReportFormat> = {
  text: { report: reportText, comparison: comparisonText },
  json: { report: reportJson, comparison: comparisonJson },
  html: { report: reportHtml, comparison: comparisonHtml },
};

/** How a report of any format begins, which tells it from a file that must not be replaced. */
const REPORT_OPENING =
  /^((Report on|A:) .*\n +\d+ × |\{\s*"gpmtopReport":|<!doctype html>[^]*· gpmtop<\/title>)/;

const PROGRESS_EVERY_MS = 250;

async function read(recording: Recording, flags: Flags): Promise<Report> {
  const { name } = recording;
  const builder = new ReportBuilder(flags);
  const notes: string[] = [];
  let [windows, reportedMs] = [0, performance.now()];
  const onNotice = (message: string) => {
    notes.push(message);
    notice(message);
  };
  const showProgress = () => {
    if (performance.now() - reportedMs < PROGRESS_EVERY_MS) return true;
    reportedMs = performance.now();
    const { share } = recording;
    const done = share === undefined ? '' : `${Math.floor(100 * share)}%, `;
    progress(`${done}${plural(windows, 'window')} of ${name}`);
    return true;
  };
  for await (const frame of recording.frames({ onNotice, onScan: showProgress })) {
    builder.add(frame);
    windows++;
    showProgress();
  }
  progress('');
  if (builder.history.hosts.size === 0)
    throw new Failure(
      `${name} holds no window of any GPU; \`gpmtop log -o run.jsonl.gz\` records some`,
    );
  return builder.build(name, notes);
}

async function openFile(
  path: string,
  { force }: Flags,
): Promise<(text: string) => Promise<void> | void> {
  const { OutputFile } = await import('../../os/output-file.ts');
  const file = await OutputFile.open(path, {
    choosePolicy: (head) => ((force ?? REPORT_OPENING.test(head)) ? 'replace' : undefined),
    notify: notice,
  });
  return (text) => {
    file.write(isGzipName(path) ? gzipMember(text) : text);
  };
}

export async function report(flags: Flags, paths: string[]): Promise<number> {
  const format = chooseFormat(REPORT_FORMATS, chooseFormatName(flags, Object.keys(REPORT_FORMATS)));
  const output = flags.output === '-' ? undefined : flags.output;
  if (paths.length === 0) {
    if ([flags.job, flags.since, flags.user].every((flag) => flag === undefined))
      throw new UsageError('usage: gpmtop report FILE [OTHER], or with --job, --since or --user');
    const write = output === undefined ? print : await openFile(output, flags);
    const [stored, isWhole] = await (await import('./past-report.ts')).readPastReport(flags);
    await write(format.report(stored));
    return isWhole ? 0 : 1;
  }
  refuseFlags(flags, ['since', 'until'], 'on a file; give --from or --to');
  refuseFlags(flags, ['job', 'user', 'host'], 'on a file; leave the file out to read the store');
  if (paths.includes('-') && isatty(0))
    throw new UsageError('`-` reads a recording from a pipe or a file, and stdin is a terminal');
  if (paths.filter((path) => path === '-').length > 1)
    throw new UsageError('only one of the two recordings can be `-`');

  const to = output !== undefined && existsSync(output) && statSync(output);
  const flagsFor = (n: number) => ({
    ...flags,
    precision: flags.precisions?.[n] ?? flags.precision,
  });
  // Another program's gzip must be read through for this.
  if (flags.from ?? flags.to) progress('finding the range');
  const recordings = await Promise.all(paths.map((path, n) => Recording.once(path, flagsFor(n))));
  if (
    to &&
    recordings.some(({ stats }) => stats.isFile() && stats.dev === to.dev && stats.ino === to.ino)
  )
    throw new UsageError('the output is the recording itself; write to another file');
  const write = output === undefined ? print : await openFile(output, flags);

  const reports: Report[] = [];
  for (const [n, recording] of recordings.entries())
    reports.push(await read(recording, flagsFor(n)));
  const [a, b] = reports;
  if (a) await write(b ? format.comparison(compare(a, b)) : format.report(a));
  return 0;
}
