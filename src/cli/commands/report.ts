import { existsSync, statSync } from 'node:fs';
import { isatty } from 'node:tty';
import { Failure, UsageError } from '../../base/errors.ts';
import { compare, type Comparison } from '../../insight/report/compare.ts';
import { ReportBuilder, type Report } from '../../insight/report/report.ts';
import { notice, print, progress } from '../../os/output.ts';
import { tuneForLongRead } from '../../os/v8-tuning.ts';
import { comparisonHtml, reportHtml } from '../../outputs/report/html.ts';
import { comparisonJson, reportJson } from '../../outputs/report/json.ts';
import { comparisonText, reportText } from '../../outputs/report/text.ts';
import { Recording } from '../../sources/recording/recording.ts';
import { chooseFormat, chooseFormatName, MAX_COMPARED, refuseFlags, type Flags } from '../flags.ts';
import { readWithProgress } from '../progress.ts';

interface ReportFormat {
  report: (report: Report) => string;
  comparison: (comparison: Comparison) => string;
}

const REPORT_FORMATS: Record<string, ReportFormat> = {
  text: { report: reportText, comparison: comparisonText },
  json: { report: reportJson, comparison: comparisonJson },
  html: { report: reportHtml, comparison: comparisonHtml },
};

async function read(recording: Recording, flags: Flags): Promise<Report> {
  const { name } = recording;
  const builder = new ReportBuilder(flags);
  const notes: string[] = [];
  const onNotice = (message: string) => {
    notes.push(message);
    notice(message);
  };
  for await (const frame of readWithProgress(recording, { onNotice })) builder.add(frame);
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
  const { openReportFile } = await import('../report-file.ts');
  return (await openReportFile(path, { force, earlier: 'replace', notify: notice })).write;
}

export async function report(flags: Flags, paths: string[]): Promise<number> {
  const format = chooseFormat(REPORT_FORMATS, chooseFormatName(flags, Object.keys(REPORT_FORMATS)));
  const output = flags.output === '-' ? undefined : flags.output;
  tuneForLongRead();
  if (paths.length === 0) {
    if ([flags.job, flags.since, flags.user].every((flag) => flag === undefined))
      throw new UsageError('usage: gpmtop report FILE..., or with --job, --since or --user');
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
    throw new UsageError('only one of the recordings can be `-`');
  if (paths.length > MAX_COMPARED)
    throw new UsageError(
      `a comparison takes at most ${MAX_COMPARED} recordings, and these are ${paths.length}`,
    );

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
  const [first, ...others] = reports;
  if (first)
    await write(
      others.length > 0 ? format.comparison(compare(first, ...others)) : format.report(first),
    );
  return 0;
}
