import { writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { errorCode, Failure } from '../base/errors.ts';
import { localTime } from '../base/units.ts';
import type { SaveReport } from '../ui/perform.ts';

/** Writes the screen's range as an HTML report in the current folder. No file is replaced. */
export const saveReport: SaveReport = async (request) => {
  const [{ reportOnRange }, { reportHtml }] = await Promise.all([
    import('../insight/report/range.ts'),
    import('../outputs/report/html.ts'),
  ]);
  const report = reportOnRange(request);
  if (!report) throw new Failure('the range in view has no readings');
  const html = reportHtml(report);
  const time = localTime(report.endTimeMs).replaceAll(':', '').replace(' ', '-');
  for (let number = 0; ; number++) {
    const path = resolve(`gpmtop-${time}${number > 0 ? `.${number}` : ''}.html`);
    try {
      writeFileSync(path, html, { flag: 'wx' });
      return path;
    } catch (error) {
      if (errorCode(error) !== 'EEXIST') throw error;
    }
  }
};
