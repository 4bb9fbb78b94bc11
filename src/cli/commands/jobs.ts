import { measureNow, summarizeJobs } from '../../insight/jobs.ts';
import { MAIN_QUANTITIES } from '../../insight/report/report.ts';
import { sensorsFor } from '../../model/quantities.ts';
import { print } from '../../os/output.ts';
import { jobsJson } from '../../outputs/report/json.ts';
import { jobsText } from '../../outputs/report/text.ts';
import { chooseFormat, type Flags } from '../flags.ts';
import { noticeFor, observe } from '../sources.ts';

export async function jobs(flags: Flags): Promise<number> {
  const format = chooseFormat({ text: jobsText, json: jobsJson }, flags.format ?? 'text');
  const { history, failures } = await observe(flags, sensorsFor(MAIN_QUANTITIES));
  for (const [host, cause] of failures) noticeFor(host)(cause);
  const options = { precision: flags.precision, quantities: MAIN_QUANTITIES };
  const all = summarizeJobs(
    history.cursors.flatMap((cursor) => measureNow(cursor, options, cursor.atMs)),
  );
  const isChosen = ({ user, uid }: (typeof all)[number]) =>
    flags.user?.some((name) => name === user || name === String(uid)) ?? true;
  await print(format(all.filter(isChosen), flags.precision));
  return failures.size > 0 ? 1 : 0;
}
