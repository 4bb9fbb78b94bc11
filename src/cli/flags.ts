import { hostname } from 'node:os';
import { extname } from 'node:path';
import { UsageError } from '../base/errors.ts';
import {
  parseDuration,
  parseMoment,
  parsePastTime,
  parseSize,
  type Moment,
} from '../base/parse.ts';
import { PRECISIONS, type Precision } from '../model/cards.ts';
import {
  DEFAULT_METRICS,
  DEFAULT_SENSORS,
  findMetric,
  METRICS,
  type Metric,
} from '../model/metrics.ts';
import { INTERVAL_MS } from '../model/sampler-protocol.ts';
import { expandRanges } from '../sources/select.ts';
import { asHosts } from './host-list.ts';
import { unknownChoice } from './suggest.ts';

export interface Flag<Value = unknown> {
  /** The placeholder for its value. A flag without one is a switch. */
  takes?: string;
  short?: string;
  /** Whether several uses add up, as if their values had commas between them. */
  isList?: boolean;
  /** For completion. */
  choices?: readonly string[];
  help: string;
  parse: (text: string) => Value;
}

const asText = (text: string) => text;
const asSwitch = () => true;

function asList(flag: string, text: string): string[] {
  const items = text.split(/[\s,]+/).filter(Boolean);
  if (items.length === 0) throw new UsageError(`--${flag} needs a value`);
  return items;
}

function asNumber(flag: string, unit: string, min: number, max: number) {
  return (text: string) => {
    const value = /^(\d+\.?\d*|\.\d+)$/.test(text.trim()) ? Number(text) : NaN;
    if (value >= min && value <= max) return value;
    throw new UsageError(`bad --${flag} "${text}"; give a number of ${unit} from ${min} to ${max}`);
  };
}

const UNIT_MS = { milliseconds: 1, seconds: 1000 };

/** A time with or without units. The limits and the result are in the unit of a bare number. */
function asTime(flag: string, unit: keyof typeof UNIT_MS, min: number, max: number) {
  return (text: string) => {
    const value = (parseDuration(text, UNIT_MS[unit]) ?? NaN) / UNIT_MS[unit];
    if (value >= min && value <= max) return value;
    throw new UsageError(
      `bad --${flag} "${text}"; give a number of ${unit} from ${min} to ${max}, or such a time with units, as in 0.5s or 5m`,
    );
  };
}

function asMoment(flag: string) {
  return (text: string): Moment => {
    const moment = parseMoment(text);
    if (moment) return moment;
    throw new UsageError(
      `bad --${flag} "${text}"; give an offset (40m or 0:30), a time of day (03:00) or an ISO time (2026-03-02T03:00)`,
    );
  };
}

function asPastTime(flag: string) {
  return (text: string): number => {
    const timeMs = parsePastTime(text, Date.now());
    if (timeMs !== undefined) return Math.max(0, timeMs);
    throw new UsageError(
      `bad --${flag} "${text}"; give how long ago (30m, 8h, 2d), a time of day (03:00) or an ISO time (2026-03-02T03:00)`,
    );
  };
}

function asAge(flag: string) {
  return (text: string): number => {
    // A month is no unit, and must not be taken for a minute.
    const ageMs = parseDuration(text) ?? 0;
    if (ageMs >= 3_600_000) return ageMs;
    throw new UsageError(
      `bad --${flag} "${text}"; give 1h or more with its unit, as in 12h or 90d`,
    );
  };
}

function asCap(text: string): number {
  const bytes = parseSize(text) ?? 0;
  if (bytes >= 2 ** 20) return bytes;
  throw new UsageError(`bad --max-size "${text}"; give 1M or more with its unit, as in 500M or 4G`);
}

const SORT_KEYS = ['end', 'start', 'length', 'held', 'used', 'wasted', 'energy', 'user'] as const;
export type SortKey = (typeof SORT_KEYS)[number];

function asSortKey(text: string): SortKey {
  const key = SORT_KEYS.find((name) => name === text.trim().toLowerCase());
  if (key) return key;
  throw unknownChoice('--sort', text, SORT_KEYS);
}

const METRIC_NAMES = METRICS.map(({ name }) => name);

function asMetrics(text: string): Metric[] {
  const chosen = asList('metrics', text).flatMap((name) => {
    const found = name.toLowerCase() === 'all' ? METRICS : findMetric(name);
    if (found) return found;
    const common = [...DEFAULT_METRICS, ...DEFAULT_SENSORS.slice(0, 6)].map((each) => each.name);
    const listed = `${common.join(', ')}, all, or the others in \`gpmtop metrics --list\``;
    throw unknownChoice('metric', name, METRIC_NAMES, listed);
  });
  return [...new Set(chosen)];
}

function asPid(text: string): number {
  if (/^\d{1,10}$/.test(text)) return Number(text);
  throw new UsageError(`bad --pid "${text}"; give a process's number`);
}

function asPrecision(text: string): Precision {
  const precision = PRECISIONS.find((name) => name === text.trim().toLowerCase());
  if (precision) return precision;
  throw unknownChoice('--precision', text, PRECISIONS);
}

function asCount(text: string): number {
  if (/^[1-9]\d{0,3}$/.test(text.trim())) return Number(text);
  throw new UsageError(`bad --count "${text}"; give a whole number from 1 to 9999`);
}

function asMemory(text: string): number {
  const bytes = parseSize(text);
  if (bytes !== undefined) return bytes;
  throw new UsageError(`bad --memory "${text}"; give a size with its unit, as in 20G or 512M`);
}

/** Fills in `%h`, `%j`, `%p` and `%%`. Any other `%` stays. */
function asPath(flag: string, pattern: string): string {
  const values = { h: hostname(), j: process.env.SLURM_JOB_ID, p: String(process.pid), '%': '%' };
  return pattern.replace(/%([hjp%])/g, (_, letter: keyof typeof values) => {
    const value = values[letter];
    if (!value)
      throw new UsageError(`%j in --${flag} needs a Slurm job, and SLURM_JOB_ID is not set`);
    return value.replaceAll('/', '_');
  });
}

/** Recordings in one comparison. Its page has a colour for each. */
export const MAX_COMPARED = 8;

export const DEFAULT_ADDRESS = '127.0.0.1:9877';

/** No host, as in `:9877`, means every interface. */
export function asAddress(text: string): { host: string | undefined; port: number } {
  const [, ipv6, name, port] = /^(?:\[([^\]]+)\]|([\w.-]+))?:(\d+)$/.exec(text) ?? [];
  if (Number(port) <= 65_535) return { host: ipv6 ?? name, port: Number(port) };
  throw new UsageError(`bad --listen "${text}"; give HOST:PORT, such as ${DEFAULT_ADDRESS}`);
}

/** Every flag. Each command says which of them it takes. */
export const FLAGS = {
  interval: {
    takes: 'MS',
    help: `the length of a window (one reading), as 500 or 0.5s (default ${INTERVAL_MS.default})`,
    parse: asTime('interval', 'milliseconds', INTERVAL_MS.min, INTERVAL_MS.max),
  },
  gpu: {
    takes: 'LIST',
    isList: true,
    help: 'only these GPUs, by index, range (0-3) or UUID',
    parse: (text) => expandRanges(asList('gpu', text)),
  },
  visible: { help: "only the GPUs and slices in a job's *_VISIBLE_DEVICES", parse: asSwitch },
  metrics: {
    takes: 'LIST',
    isList: true,
    help: 'these metrics and sensors, by name or id, or all',
    choices: ['all', ...METRIC_NAMES.map((name) => name.toLowerCase())],
    parse: asMetrics,
  },
  precision: {
    takes: 'NAME',
    help: `what the tensor work is, for TFLOP/s: ${PRECISIONS.join(', ')}`,
    isList: true,
    choices: PRECISIONS,
    parse: (text) => asList('precision', text).map(asPrecision),
  },
  format: { takes: 'NAME', help: 'the format of the output', parse: (text) => text.toLowerCase() },
  output: {
    takes: 'FILE',
    short: 'o',
    help: 'write to this file, whose name chooses the format; %h is the host, %j the job, %p the PID',
    parse: (text) => asPath('output', text),
  },
  summary: {
    takes: 'FILE',
    help: "write a run's summary to this file, in the report's JSON form",
    parse: (text) => asPath('summary', text),
  },
  append: { help: 'continue the output file, in place of moving it aside', parse: asSwitch },
  force: { help: 'replace the output file, whatever it holds', parse: asSwitch },
  'full-commands': { help: 'keep whole command lines, with any secrets in them', parse: asSwitch },
  'on-event': {
    takes: 'COMMAND',
    help: 'run this shell command for each hang, fault or lack of memory, with JSON on its stdin',
    parse: asText,
  },
  'no-stacks': { help: "do not sample the job's Python stack with py-spy", parse: asSwitch },
  duration: {
    takes: 'SEC',
    help: 'stop after this long, as 90 or 1h30m (default 0: when stopped)',
    parse: asTime('duration', 'seconds', 0, 1e9),
  },
  from: {
    takes: 'TIME',
    help: 'start here in the recording: an offset (40m), a time of day or an ISO time',
    parse: asMoment('from'),
  },
  to: { takes: 'TIME', help: 'end here in the recording', parse: asMoment('to') },
  since: {
    takes: 'TIME',
    help: 'read the store from then on: how long ago (8h, 2d), a time of day or an ISO time',
    parse: asPastTime('since'),
  },
  until: {
    takes: 'TIME',
    help: 'read the store up to then (default: now)',
    parse: asPastTime('until'),
  },
  job: {
    takes: 'ID',
    help: "this job in the store: a Slurm id, a pod's UID or its first PID",
    parse: (text) => text.trim(),
  },
  verdict: {
    takes: 'LIST',
    isList: true,
    help: 'only past jobs with one of these verdicts or causes',
    parse: (text) => asList('verdict', text.toLowerCase()),
  },
  sort: {
    takes: 'KEY',
    help: `order past jobs by ${SORT_KEYS.join(', ')}`,
    choices: SORT_KEYS,
    parse: asSortKey,
  },
  'by-user': { help: 'only the sums of past jobs by user', parse: asSwitch },
  record: { help: 'also keep the history, as `gpmtop record` does', parse: asSwitch },
  keep: {
    takes: 'TIME',
    help: 'keep the history by the minute for this long (default 30d)',
    parse: asAge('keep'),
  },
  'keep-detail': {
    takes: 'TIME',
    help: 'keep the history at full detail for this long (default 1d)',
    parse: asAge('keep-detail'),
  },
  'max-size': {
    takes: 'SIZE',
    help: "the cap on this host's part of the store (default 1 GB)",
    parse: asCap,
  },
  stored: { help: 'answer one query from the store, for `jobs` and `report`', parse: asSwitch },
  binary: { takes: 'PATH', help: 'accepted for older scripts, and not needed', parse: asText },
  speed: {
    takes: 'N',
    help: 'play this many times as fast',
    parse: asNumber('speed', 'times', 0.25, 64),
  },
  count: {
    takes: 'N',
    help: 'exactly this many free GPUs, or at most this many past jobs',
    parse: asCount,
  },
  memory: { takes: 'SIZE', help: 'each with this much free memory, as 20G', parse: asMemory },
  wait: { help: 'wait until there are enough', parse: asSwitch },
  timeout: {
    takes: 'SEC',
    help: 'give up waiting after this long, as 90 or 1h30m (default: never)',
    parse: asTime('timeout', 'seconds', 1, 2e6),
  },
  host: {
    takes: 'LIST',
    isList: true,
    help: 'these hosts, through ssh: names, ranges (gpu[01-32]) or @FILE',
    parse: asHosts,
  },
  'remote-path': {
    takes: 'PATH',
    help: 'where gpmtop is on those hosts (default: on their PATH)',
    parse: asText,
  },
  listen: {
    takes: 'HOST:PORT',
    help: `the exporter's address (default ${DEFAULT_ADDRESS})`,
    parse: asAddress,
  },
  owners: { help: 'also export who uses each GPU, to anyone who can connect', parse: asSwitch },
  dcgm: { help: "also export dcgm-exporter's names and labels", parse: asSwitch },
  user: {
    takes: 'LIST',
    isList: true,
    help: "only these users' processes, by name or id",
    parse: (text) => asList('user', text),
  },
  pid: {
    takes: 'LIST',
    isList: true,
    help: 'only these processes',
    parse: (text) => asList('pid', text).map(asPid),
  },
  readonly: { help: 'never signal a process', parse: asSwitch },
  once: { help: 'print one reading as plain text', parse: asSwitch },
  'no-mouse': { help: 'leave the mouse to the terminal, for selecting text', parse: asSwitch },
  ascii: { help: 'draw with ASCII characters only', parse: asSwitch },
  demo: { help: 'play a recording made on an H100', parse: asSwitch },
  'or-demo': { help: 'play the demo if there is no GPU', parse: asSwitch },
  processes: { short: 'p', help: 'the same as `gpmtop processes`', parse: asSwitch },
  list: {
    short: 'l',
    help: 'the same as `gpmtop list`',
    parse: asSwitch,
  },
  details: { short: 'd', help: 'the same as `gpmtop details`', parse: asSwitch },
  help: { short: 'h', help: 'show this help', parse: asSwitch },
  version: { help: 'show the version', parse: asSwitch },
} satisfies Record<string, Flag>;

export type FlagName = keyof typeof FLAGS;

/** Such as `-o, --output FILE`. The long forms of a list of these line up. */
export function spellFlag(name: FlagName): string {
  const { short, takes = '' }: Flag = FLAGS[name];
  return `${short ? `-${short},` : '   '} --${name} ${takes}`.trimEnd();
}

/** Those of `record`, and of `serve --record`. */
export const STORE_FLAGS: FlagName[] = ['keep', 'keep-detail', 'max-size', 'on-event'];

type Parsed = { [Name in FlagName]?: ReturnType<(typeof FLAGS)[Name]['parse']> };

/** `precisions` has one for each operand, where they differ. */
export type Flags = Omit<Parsed, 'precision'> & {
  precision?: Precision | undefined;
  precisions?: Precision[];
};

/** The entry of a table that `--format` names. */
export function chooseFormat<Format>(formats: Record<string, Format>, name: string): Format {
  const format = Object.hasOwn(formats, name) ? formats[name] : undefined;
  if (format) return format;
  throw unknownChoice('--format', name, Object.keys(formats));
}

/** What a file's name promises, whether or not gpmtop can write that. */
const FORMAT_BY_EXTENSION: [RegExp, string][] = [
  [/^(jsonl|ndjson)$/, 'jsonl'],
  [/^html?$/, 'html'],
  [
    /^(json|csv|tsv|parquet|feather|arrow|xlsx?|db|sqlite3?|np[yz]|pkl|h5|xml|ya?ml|png|jpe?g|svg|pdf|zip|tar|xz|zst|bz2)$/,
    '',
  ],
];

/** The format of `--format`, or else of the output's name, or else the first of these. */
export function chooseFormatName({ format, output = '' }: Flags, names: readonly string[]): string {
  const extension = extname(output.toLowerCase().replace(/\.gz$/, '')).slice(1);
  const row = FORMAT_BY_EXTENSION.find(([pattern]) => pattern.test(extension));
  if (format !== undefined || !row) return format ?? names[0] ?? '';
  const named = extension === 'json' && !names.includes('json') ? 'jsonl' : row[1] || extension;
  if (names.includes(named)) return named;
  throw new UsageError(
    `cannot write a .${extension} file here; the formats are ${names.join(', ')}`,
  );
}

/** Every flag takes effect or is refused. `when` ends the sentence "--flag has no effect …". */
export function refuseFlags(flags: Flags, names: readonly FlagName[], when: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new UsageError(`--${given} has no effect ${when}`);
}
