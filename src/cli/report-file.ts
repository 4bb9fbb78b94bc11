import { gzipMember, isGzipName } from '../os/gzip.ts';
import { OutputFile, type Policy } from '../os/output-file.ts';

/** How a report of any format begins, which tells it from a file that must not be touched. */
const REPORT_OPENING =
  /^((Report on|A:) .*\n +\d+ × |\{\s*"gpmtopReport":|<!doctype html>[^]*· gpmtop<\/title>)/;

interface Options {
  force: boolean | undefined;
  /** What becomes of an earlier report. */
  earlier: Policy;
  notify: (message: string) => void;
}

/** Checks the destination, and leaves its content as it is until `begin` or `write`. */
export async function openReportFile(path: string, { force, earlier, notify }: Options) {
  const file = await OutputFile.open(path, {
    choosePolicy: (head) => (force ? 'replace' : REPORT_OPENING.test(head) ? earlier : undefined),
    notify,
  });
  return {
    begin: () => {
      file.begin();
    },
    write: (text: string) => {
      file.write(isGzipName(path) ? gzipMember(text) : text);
    },
  };
}
