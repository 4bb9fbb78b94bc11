import { measureNow, summarizeJobs } from '../../insight/jobs.ts';
import { MAIN_METRICS } from '../../insight/report/report.ts';
import { forPrecision, sensorsFor } from '../../model/metrics.ts';
import { print } from '../../os/output.ts';
import { jobsJson } from '../../outputs/report/json.ts';
import { jobsText } from '../../outputs/report/text.ts';
import { chooseFormat, refuseFlags, type Flags } from '../flags.ts';
import { noticeFor, observe } from '../sources.ts';

export async function jobs(flags: Flags): Promise<number> {
  if (flags.since !== undefined || flags.job)
    return (await import('./past-jobs.ts')).pastJobs(flags);
  refuseFlags(flags, ['until', 'verdict', 'sort', 'count', 'by-user'], 'without --since');
  const format = chooseFormat({ text: jobsText, json: jobsJson }, flags.format ?? 'text');
  const { history, failures } = await observe(flags, sensorsFor(MAIN_METRICS));
  for (const [host, cause] of failures) noticeFor(host)(cause);
  const metrics = forPrecision(MAIN_METRICS, flags.precision);
  const all = summarizeJobs(
    history.cursors.flatMap((cursor) => measureNow(cursor, { metrics, spanMs: cursor.atMs })),
  );
  const isChosen = ({ user, uid }: (typeof all)[number]) =>
    flags.user?.some((name) => name === user || name === String(uid)) ?? true;
  await print(format(all.filter(isChosen), flags.precision));
  return failures.size > 0 ? 1 : 0;
}
