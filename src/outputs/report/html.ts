import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { clamp, maxBy } from '../../base/numbers.ts';
import { sanitize, sanitizeJson } from '../../base/text.ts';
import { lengthOf } from '../../history/intervals.ts';
import type { JobSummary } from '../../insight/jobs.ts';
import { nameRun, type Change, type Comparison } from '../../insight/report/compare.ts';
import { namePlaces } from '../../insight/report/events.ts';
import {
  explainVerdicts,
  isFault,
  listFindings,
  type Finding,
} from '../../insight/report/findings.ts';
import type { DeviceReport, Report } from '../../insight/report/report.ts';
import { meanOver } from '../../insight/subject.ts';
import { splitTime, type Usage } from '../../insight/usage.ts';
import { describeVerdict, verdictCell } from '../../insight/verdict-text.ts';
import type { Verdict } from '../../insight/verdicts.ts';
import { installedFile } from '../../installed.ts';
import { findMetric, getMetric, type Metric } from '../../model/metrics.ts';
import { comparisonCharts, nameMetric, reportCharts } from './charts.ts';
import type { PageData } from './page/data.ts';
import { legendFor, listFacts, nameDenominator, sumTotals } from './preface.ts';
import { deviceRows, nameDevice } from './rows.ts';
import * as tables from './tables.ts';

/** HTML that is known to be ours. Any other text is escaped on its way in. */
class Markup {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

type Content = Markup | string | number | false | undefined | readonly Content[];

function toSource(content: Content): string {
  if (content instanceof Markup) return content.source;
  if (typeof content === 'object') return content.map(toSource).join('');
  if (content === false || content === undefined) return '';
  return sanitize(String(content)).replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** A template whose values stay text, in an element or a quoted attribute. */
const markup = (parts: TemplateStringsArray, ...values: Content[]) =>
  new Markup(parts.map((part, n) => part + toSource(values[n])).join(''));

const MAX = { eventsOfAKind: 12, jobs: 50, users: 30 };
const PARTS_OF_TIME = ['working', 'throttled', 'idle'] as const;
/** A bar of change is full at this many times as much, or as little. */
const FULL_RATIO = 8;

/** `extra` gives a row a last cell that is drawn, a line below it, a span to zoom to, or the id of an element to show. */
type Extra = (row: number) => {
  drawn?: Markup;
  below?: Markup | false;
  fromMs?: number;
  lengthMs?: number;
  shows?: string;
};

/** The column that tells what a row is about, which a narrow screen must not push out of sight. */
const isSentence = (header: string) => /^(Verdict|What)/.test(header);

function table({ headers, rows, note }: tables.Table, extra: Extra = () => ({})): Markup | false {
  const names = headers.map((header) => header.replace(/^>/, ''));
  const kinds = headers.map((header) =>
    header.startsWith('>') ? 'number' : isSentence(header) ? 'words sentence' : 'words',
  );
  const body = rows.map((cells, n) => {
    const { drawn, below, fromMs, lengthMs = 0, shows } = extra(n);
    const zoom =
      fromMs !== undefined &&
      markup` data-from="${fromMs / 1000}" data-length="${lengthMs / 1000}"`;
    const row = cells.map(
      (cell, at) => markup`<td class="${kinds[at]}" data-header="${names[at]}">${cell}</td>`,
    );
    return markup`<tbody${zoom}${shows && markup` data-shows="${shows}"`}><tr>${row}${drawn && markup`<td class="drawn">${drawn}</td>`}</tr>${below && markup`<tr><td colspan="${cells.length + 1}">${below}</td></tr>`}</tbody>\n`;
  });
  const head = names.map((name, at) => markup`<th class="${kinds[at]}">${name}</th>`);
  return (
    rows.length > 0 &&
    markup`<div class="scroll${headers.some(isSentence) && ' cards'}"><table><thead><tr>${head}</tr></thead>${body}</table></div>${note && markup`<p class="aside">${note}</p>`}`
  );
}

/** A table whose first column has the labels of these metrics, with their plain names instead. */
const withPlainNames = (from: tables.Table, metrics: (Metric | undefined)[]): tables.Table => ({
  ...from,
  rows: from.rows.map(([label = '', ...cells], n) => [
    label === metrics[n]?.label ? nameMetric(metrics[n]) : label,
    ...cells,
  ]),
});

/** That of the run's lines in the charts. */
const runColor = (run: number) => `background:var(--line-${run})`;

const section = (title: string, content: Markup | false) =>
  content && markup`<section><h2>${title}</h2>${content}</section>\n`;

const whereAndAdvice = ({ where, advice }: Finding) =>
  markup`${where && markup`<p class="where">${where}</p>`}${advice && markup`<p class="advice">${advice}</p>`}`;

const findingList = (findings: readonly Finding[]) =>
  findings.length > 0 &&
  markup`<ul class="findings">${findings.map(
    (finding) =>
      markup`<li class="${finding.level}"><span class="level">${finding.level}</span><div><strong>${finding.text}</strong>${whereAndAdvice(finding)}</div></li>`,
  )}</ul>`;

const timeBar = (usage: Usage | undefined) =>
  markup`<div class="bar">${PARTS_OF_TIME.map(
    (part) =>
      usage &&
      markup`<i class="${part}" title="${part}" style="width:${splitTime(usage)[part].toFixed(1)}%"></i>`,
  )}</div>`;

const TIME_KEY = markup`<p class="aside key">${PARTS_OF_TIME.map((part) => markup`<i class="${part}"></i>${part}`)}</p>`;

/** On a scale of ratios, so that half as much and twice as much look alike. */
function changeBar({ isSlight, changePercent }: Change, run: number): Markup {
  const ratio = isSlight ? NaN : 1 + changePercent / 100;
  const reach = 50 * clamp(Math.log(ratio) / Math.log(FULL_RATIO), -1, 1) || 0;
  const place = `left:${(50 + Math.min(0, reach)).toFixed(1)}%;width:${Math.abs(reach).toFixed(1)}%`;
  return markup`<div class="change"><i style="${place};${runColor(run)}"></i></div>`;
}

const totalTiles = (report: Report) =>
  markup`<p class="aside denominator">${nameDenominator(report)}</p><dl class="totals">${sumTotals(
    report,
  ).map(({ value, label }) => markup`<div><dt>${label}</dt><dd>${value}</dd></div>`)}</dl>`;

const [RAW, CORRECTED] = [getMetric('SM_UTIL'), getMetric('SM_UTIL_CORRECTED')];

/** With the GPU on which the two differ most as the example. Nothing where no GPU has them. */
function explainActivity(runs: readonly Report[]): Markup | undefined {
  const measured = runs.flatMap(({ devices }, run) =>
    devices.flatMap((device) => {
      const [raw, corrected] = [RAW, CORRECTED].map((each) => meanOver(device.subject, each));
      return raw === undefined || corrected === undefined ? [] : { device, run, raw, corrected };
    }),
  );
  const widest = maxBy(measured, ({ raw, corrected }) => Math.abs(raw - corrected));
  return (
    widest &&
    markup`<p class="aside reading"><b>SM activity</b> is how much of the GPU's streaming multiprocessors (SMs) had work. <b>Raw</b> is NVIDIA's figure, a share of clock cycles: it reads too high when the clock drops while idle, and too low when it is throttled while busy. <b>Corrected</b> is the share of time, and is the one to go by. They differ only over a span in which the clock moves. Over ${runs.length > 1 ? `all of ${nameRun(widest.run)}` : 'the whole recording'}, ${namePlaces([widest.device])} reads ${widest.raw.toFixed(1)}% raw and ${widest.corrected.toFixed(1)}% corrected.</p>`
  );
}

const chartArea = (runs: readonly Report[], hint: string) =>
  markup`${explainActivity(runs)}<p class="aside hint">Drag across a chart or pinch to zoom them all. Click or tap to pin a moment. ${hint} <span class="key-hint">Keys, in a chart: ← and → read values (faster with Shift), + and − zoom, 0 shows all, Esc unpins.</span></p>
<div class="controls"><button id="unpin" hidden></button><button id="zoom-in" aria-label="Zoom in">+</button><button id="zoom-out" aria-label="Zoom out" disabled>−</button><button id="whole" disabled>Show all</button></div><div id="charts"><noscript>The charts need JavaScript.</noscript></div>`;

function deviceDetails(report: Report, device: DeviceReport, canZoom: boolean): Markup {
  const { subject, phases, startMs } = device;
  const rows = deviceRows(subject, device.usage, report.precision).map(
    ([label, text]) =>
      text &&
      (label
        ? markup`<dt>${label}</dt><dd>${text}</dd>`
        : markup`<dt class="heading">${text}</dt>`),
  );
  const metrics = device.figures.map(({ metric }) => metric);
  const figures = withPlainNames(tables.figuresTable(device), metrics);
  const zoom: Extra = (n) => {
    const span = phases[n]?.span;
    return span && canZoom ? { fromMs: startMs + span.fromMs, lengthMs: lengthOf(span) } : {};
  };
  return markup`<details${canZoom && report.devices.length === 1 && ' open'}><summary><b>${namePlaces([device])}</b> ${nameDevice(subject.target)}<span class="aside">${verdictCell(device.verdicts)}</span></summary>
<h3>Phases</h3>${table(tables.phasesTable(report, device), zoom)}
<div class="pair"><div><h3>In short</h3><dl class="rows">${rows}</dl></div><div><h3>Metrics</h3>${table(figures)}</div></div></details>\n`;
}

function overview(report: Report): Markup {
  const bar: Extra = (n) => ({ drawn: timeBar(report.devices[n]?.usage) });
  return markup`${table(tables.overviewTable(report), bar)}${TIME_KEY}`;
}

/** A reader knows a job by its command, which in text goes last only because it is long. */
function commandFirst({ headers, rows, note }: tables.Table): tables.Table {
  const kept = headers.flatMap((header, n) =>
    ['ID', 'From', 'Command'].includes(header) ? [] : n,
  );
  const pick = (cells: string[]) => [headers.length - 1, ...kept].map((n) => cells[n] ?? '');
  return { headers: pick(headers), rows: rows.map(pick), note };
}

/** A job's largest loss, if it has one. */
function explainLoss(verdicts: readonly Verdict[]): Markup | false {
  const [first] = explainVerdicts(verdicts);
  return (
    first?.level === 'loss' &&
    markup`<div class="why"><p>${first.text}</p>${whereAndAdvice(first)}</div>`
  );
}

/** What was seen on the host during each loss. */
const listEvidence = (verdicts: readonly Verdict[]) =>
  markup`${verdicts
    .map(describeVerdict)
    .map(
      ({ label, evidence }) =>
        evidence.length > 0 &&
        markup`<div class="evidence aside"><p>Seen while ${label}:</p><ul>${evidence.map((line) => markup`<li>${line}</li>`)}</ul></div>`,
    )}`;

/** A click on a job zooms the charts to it, and shows its verdicts above them. */
function jobList(report: Report, jobs: readonly JobSummary[]): Markup | false {
  const rows = table(commandFirst(tables.jobsTable(jobs, report.precision, report)), (n) => {
    const spans = (jobs[n]?.gpus ?? []).flatMap(({ timeline, uses }) =>
      uses.map(({ fromMs, toMs }) => [fromMs, toMs].map((ms) => ms + report.offsetOf(timeline))),
    );
    const [fromMs, toMs] = [Math.min(...spans.flat()), Math.max(...spans.flat())];
    const verdicts = jobs[n]?.verdicts ?? [];
    // The findings already explain a job that is alone.
    const below = jobs.length > 1 ? explainLoss(verdicts) : listEvidence(verdicts);
    const drawn = timeBar(jobs[n]?.usage);
    return { fromMs, lengthMs: toMs - fromMs, shows: `job-${n}`, drawn, below };
  });
  const hint =
    "Figures are of a job's time after start-up, for one GPU. SM % is corrected SM activity; Tensor % and Bandwidth % are shares of the card's peak. Click a job to see it.";
  return rows && markup`<div class="jobs">${rows}</div>${TIME_KEY}<p class="aside">${hint}</p>`;
}

const jobCard = ({ command, label, user, verdicts }: JobSummary, n: number) =>
  markup`<div class="job" id="job-${n}" hidden><h3>${command ?? 'A job that cannot be seen'} <span class="aside">${[label, user].filter(Boolean).join(', ')}</span></h3>${findingList(explainVerdicts(verdicts))}${listEvidence(verdicts)}</div>`;

/** The page may run its own script and no other, and may fetch nothing. */
function page(title: string, body: Markup, data: PageData): string {
  const [script = '', style = '', notices] = ['page.js', 'page.css', 'page-notices.txt'].map(
    (name) => readFileSync(installedFile(`dist/${name}`), 'utf8'),
  );
  const hash = createHash('sha256').update(script).digest('base64');
  return markup`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<title>${title} · gpmtop</title>
<style>${new Markup(style)}</style></head>
<body><main>${body}
<footer>${legendFor(body.source).map((line) => markup`<p>${line}</p>`)}
<details><summary>Made by gpmtop. The charts are drawn by uPlot</summary><pre>${notices?.split('\n').map((line) => markup`${line}\n`)}</pre></details></footer></main>
<script id="data" type="application/json">${new Markup(sanitizeJson(data).replaceAll('<', '\\u003c'))}</script>
<script>${new Markup(script)}</script></body></html>
`.source;
}

const factList = (report: Report) => listFacts(report).map((fact) => markup`<p>${fact}</p>`);

export function reportHtml(report: Report): string {
  const groups = tables.groupEvents(report, MAX.eventsOfAKind);
  const events = table(tables.eventsTable(report, groups), (n) => {
    const event = groups.shown[n]?.[0];
    return event ? { fromMs: event.offsetMs, lengthMs: lengthOf(event) } : {};
  });
  const [findings, jobs] = [listFindings(report), tables.rankJobs(report.jobs, MAX.jobs)];
  const data = reportCharts(report);
  const hint = `Click a job, an event or a phase to go to it.${data.shades.length > 0 ? ' Stalls and hangs are shaded red.' : ''}`;
  const body = markup`<header><p class="kicker">GPU report</p><h1>${basename(report.name)}</h1>${factList(report)}</header>
${[
  section('Faults', findingList(findings.filter(isFault))),
  section(jobs.length > 1 ? 'Jobs, the worst first' : 'Jobs', jobList(report, jobs)),
  section('Findings', findingList(findings.filter((finding) => !isFault(finding)))),
  totalTiles(report),
  section('GPUs, after start-up', report.devices.length > 1 && overview(report)),
  section('Over time', markup`${jobs.map(jobCard)}${chartArea([report], hint)}`),
  section('Events', events && markup`<div class="events">${events}</div>`),
  section('GPU-hours', table(tables.hoursTable(report, MAX.users))),
  section(
    'In detail',
    markup`${report.devices.map((device) => deviceDetails(report, device, true))}`,
  ),
]}`;
  return page(basename(report.name), body, data);
}

export function comparisonHtml(comparison: Comparison): string {
  const { runs, findings } = comparison;
  const differences = tables.listDifferences(comparison);
  const [first, ...others] = runs.map(({ name }) => basename(name));
  const title = `${first ?? ''} against ${others.length > 2 ? `${others.length} other runs` : others.join(' and ')}`;
  const metrics = differences.map(({ name }) => findMetric(name));
  const cards = runs.map(
    (run, n) =>
      markup`<div class="run"><h3><span class="letter" style="${runColor(n)}">${nameRun(n)}</span>${run.name}</h3>${factList(run)}</div>`,
  );
  const body = markup`<header><p class="kicker">GPU comparison</p><h1>${title}</h1></header>
<div class="pair">${cards}</div>
${[
  section('Findings', findingList(findings)),
  section('Over time', chartArea(runs, 'Each run is drawn from its own start.')),
  section(
    'Differences, the largest first',
    table(withPlainNames(tables.differencesTable(comparison), metrics), (n) => ({
      drawn: markup`${differences[n]?.changes.map((change, at) => changeBar(change, at + 1))}`,
    })),
  ),
  ...runs.map((run, n) =>
    section(
      `${nameRun(n)} in detail`,
      markup`${overview(run)}${run.devices.map((device) => deviceDetails(run, device, false))}`,
    ),
  ),
]}`;
  return page(title, body, comparisonCharts(runs));
}
