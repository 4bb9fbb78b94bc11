import type { Comparison } from '../../insight/report/compare.ts';
import type { Report } from '../../insight/report/report.ts';
import { comparisonHtml, reportHtml } from './html.ts';
import { comparisonJson, reportJson } from './json.ts';
import { comparisonText, reportText } from './text.ts';

interface ReportFormat {
  report: (report: Report) => string;
  comparison: (comparison: Comparison) => string;
}

export const REPORT_FORMATS: Record<string, ReportFormat> = {
  text: { report: reportText, comparison: comparisonText },
  json: { report: reportJson, comparison: comparisonJson },
  html: { report: reportHtml, comparison: comparisonHtml },
};

/** How a report of any format begins, which tells it from a file that must not be replaced. */
export const REPORT_OPENING =
  /^((Report on|A:) .*\n +\d+ × |\{\s*"gpmtopReport":|<!doctype html>[^]*· gpmtop<\/title>)/;
