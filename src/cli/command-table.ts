// Parsing, help, completion, the man page and the reference all follow from this table.
import type { Command } from './command.ts';
import { FLAGS, MAX_COMPARED, STORE_FLAGS } from './flags.ts';

export const DESCRIPTION = 'a top for GPUs, with raw and clock-corrected SM activity side by side';
export const EXIT_STATUS =
  "The exit status is 0, or 1 for a failure, or 2 for bad usage; `gpmtop run` passes on its command's.";

const readings = () => import('./commands/readings.ts');

const STREAM_FORMATS = {
  csv: 'a row for each metric, GPU and window (the default)',
  jsonl: 'a recording for replay and report, with every metric and process',
  wide: 'a CSV for pandas: a row for each GPU and window, with its job and verdict, and a column for each metric',
  smitool: 'a line of sensor readings, as JSON, for each GPU and window',
};
const BY_NAME = "a format from the list; by default, as the output's name says";
const FILE_NAME = 'In the name, %h is the host, %j the Slurm job and %p the PID';
const STREAM_HELP = {
  format: BY_NAME,
  output: `write to this file, compressed if it ends in .gz; an earlier log is moved aside. ${FILE_NAME}`,
  metrics: 'the metrics of csv and wide, by name or id, or all',
};

// prettier-ignore
export const COMMANDS: readonly Command[] = [
  {
    name: '',
    summary: 'Show the live view; with no terminal, print a reading',
    details: 'In the live view, ? shows the keys.',
    flags: ['interval', 'gpu', 'visible', 'metrics', 'precision', 'user', 'pid', 'once', 'readonly', 'no-mouse', 'ascii', 'demo', 'full-commands', 'host', 'remote-path'],
    flagHelp: { metrics: 'show these metrics, by name or id, or all' },
    examples: [
      ['gpmtop --demo', 'Look around without a GPU'],
      ['gpmtop run -- python train.py', 'Find out why a job is slow'],
      ["gpmtop --host 'gpu[01-32]'", 'Watch a cluster'],
    ],
    load: async () => (await import('./commands/live.ts')).live,
  },
  {
    name: 'run',
    operand: '-- COMMAND',
    wraps: true,
    summary: 'Run a command, then sum up its use of the GPUs',
    details: "The summary goes to stderr. The command keeps its streams, signals and exit status. A line that it appends to the file $GPMTOP_MARKS names a phase or a step.",
    flags: ['output', 'summary', 'force', 'on-event', 'no-stacks', 'full-commands', 'precision', 'interval', 'gpu', 'visible'],
    flagHelp: {
      output: `also record the run in this file, for report and replay; an earlier recording is moved aside. ${FILE_NAME}`,
      summary: "also write the summary to this file, in the report's JSON form; it is named and kept as --output is",
      force: 'replace the files of --output and --summary, whatever they hold',
      'full-commands': "keep whole command lines, other jobs' too, with any secrets in them",
    },
    examples: [
      ['gpmtop run -- python train.py', 'Find out why a job is slow'],
      ['gpmtop run -o run.jsonl.gz --precision bf16 -- python train.py', 'Record it, with TFLOP/s'],
      ['srun gpmtop run --visible --summary gpu-%j-%h.json -- python train.py', 'Keep a summary for each host of a Slurm job'],
    ],
    load: async () => (await import('./commands/run.ts')).run,
  },
  {
    name: 'report',
    operand: '[FILE...]',
    summary: 'Explain a recording or the store, or compare runs',
    details: `With 2 to ${MAX_COMPARED} files, it compares each with the first. With none, it reads the store that \`gpmtop record\` keeps, and needs --job, --since or --user. A FILE of - is stdin.`,
    flags: ['format', 'output', 'force', 'from', 'to', 'gpu', 'metrics', 'precision', 'full-commands', 'job', 'since', 'until', 'user', 'host', 'remote-path'],
    flagHelp: {
      format: BY_NAME,
      output: `write to this file; an earlier report is replaced. ${FILE_NAME}`,
      metrics: 'list and chart these metrics, by name or id, or all',
      precision: `${FLAGS.precision.help}; one for all files, or one for each`,
      user: "only these users' jobs in the store, by name or id",
      host: 'read the stores of these hosts, through ssh: names, ranges (gpu[01-32]) or @FILE',
    },
    formats: {
      text: 'for a terminal (the default)',
      json: 'for programs',
      html: 'one page with charts, which fetches nothing',
    },
    examples: [
      ['gpmtop report run.jsonl.gz -o run.html', 'Make a page to share'],
      ['gpmtop report a.jsonl.gz b.jsonl.gz c.jsonl.gz --precision tf32,bf16,fp8', 'Compare three runs'],
      ['gpmtop report --since 8h', 'See what happened overnight'],
    ],
    load: async () => (await import('./commands/report.ts')).report,
  },
  {
    name: 'jobs',
    summary: 'List the jobs that run now, or past ones',
    details: 'With --since or --job, it reads past jobs from the store that `gpmtop record` keeps, and sums them by user.',
    flags: ['format', 'user', 'since', 'until', 'job', 'verdict', 'sort', 'count', 'by-user', 'precision', 'interval', 'gpu', 'visible', 'full-commands', 'host', 'remote-path'],
    flagHelp: {
      user: "only these users' jobs, by name or id",
      since: 'list past jobs from then on: how long ago (8h, 2d), a time of day or an ISO time',
      count: 'list at most this many past jobs',
    },
    formats: { text: 'a table (the default)', json: 'for programs', csv: 'for spreadsheets; past jobs only' },
    examples: [
      ['gpmtop jobs', 'See what each job gets from its GPUs'],
      ['gpmtop jobs --since 7d --sort wasted --count 10', "List the week's most wasteful jobs"],
    ],
    load: async () => (await import('./commands/jobs.ts')).jobs,
  },
  {
    name: 'log',
    summary: 'Write readings as csv, jsonl, wide or smitool',
    details: 'It writes each window as it ends, to stdout or a file.',
    flags: ['format', 'output', 'append', 'force', 'duration', 'interval', 'gpu', 'visible', 'metrics', 'precision', 'full-commands', 'host', 'remote-path', 'binary'],
    flagHelp: { ...STREAM_HELP, interval: `${FLAGS.interval.help}; smitool's default is 500` },
    formats: STREAM_FORMATS,
    examples: [
      ['gpmtop log -o run.jsonl.gz --duration 1h', 'Record an hour, for report and replay'],
      ['gpmtop log --format wide -o gpu.csv', 'Log for pandas, until Ctrl-C'],
    ],
    load: async () => (await import('./commands/log.ts')).log,
  },
  {
    name: 'replay',
    operand: 'FILE',
    summary: 'Play a recording, or convert it to csv, jsonl, wide or smitool',
    details: 'With --format or --output it converts, and then a FILE of - is stdin.',
    flags: ['speed', 'from', 'to', 'gpu', 'metrics', 'precision', 'user', 'pid', 'no-mouse', 'ascii', 'format', 'output', 'append', 'force', 'full-commands'],
    flagHelp: { ...STREAM_HELP, metrics: 'the metrics of the view, csv and wide, by name or id, or all' },
    formats: STREAM_FORMATS,
    examples: [
      ['gpmtop replay run.jsonl.gz --from 03:00 --speed 8', 'Play a part'],
      ['gpmtop replay run.jsonl.gz --format wide -o run.csv', 'Convert for pandas'],
    ],
    load: async () => (await import('./commands/replay.ts')).replay,
  },
  {
    name: 'record',
    summary: "Keep this machine's history in the store",
    details: 'It runs until it is stopped. The live view, jobs and report read the store.',
    flags: [...STORE_FLAGS, 'interval', 'gpu', 'visible'],
    examples: [['gpmtop record --keep 90d --max-size 4G', 'Keep three months']],
    load: async () => (await import('./commands/record.ts')).record,
  },
  {
    name: 'serve',
    summary: 'Export metrics to Prometheus',
    details: 'They are at /metrics. --keep, --keep-detail, --max-size and --on-event need --record.',
    flags: ['listen', 'owners', 'dcgm', 'record', ...STORE_FLAGS, 'precision', 'interval', 'gpu', 'visible'],
    examples: [['gpmtop serve --listen :9877 --record', 'Export on every interface, and keep the history']],
    load: async () => (await import('./commands/serve.ts')).serve,
  },
  {
    name: 'free',
    summary: 'Print the UUIDs of idle, healthy GPUs or slices',
    details: 'The line suits CUDA_VISIBLE_DEVICES. With too few, it prints none and exits with 1. Nothing is reserved.',
    flags: ['count', 'memory', 'wait', 'timeout', 'gpu', 'visible', 'host', 'remote-path'],
    flagHelp: { count: 'exactly this many (default: all that are free)' },
    examples: [
      ['gpus=$(gpmtop free --count 2 --wait --timeout 1h) && echo "$gpus"', 'Wait up to an hour for two'],
      ["gpmtop free --memory 20G --host 'gpu[01-32]'", 'Search a cluster'],
    ],
    load: async () => (await import('./commands/free.ts')).free,
  },
  {
    name: 'metrics',
    summary: 'Print a table of metrics for each GPU and slice',
    flags: ['metrics', 'list', 'precision', 'interval', 'gpu', 'visible'],
    flagHelp: { list: 'list the metrics and their meanings; this needs no GPU' },
    examples: [
      ['gpmtop metrics --metrics sm_util,power', 'Read two metrics'],
      ['gpmtop metrics --list', 'See which there are'],
    ],
    load: async () => (await readings()).metrics,
  },
  {
    name: 'snapshot',
    summary: 'Print one reading as a line of JSON',
    flags: ['format', 'interval', 'gpu', 'visible', 'full-commands'],
    formats: {
      json: 'a frame, as in a recording (the default)',
      cudamemstat: "the record that cudamemstat prints, of each GPU's memory",
    },
    examples: [["gpmtop snapshot | jq '.devices[].name'", 'Pick out a field']],
    load: async () => (await readings()).snapshot,
  },
  {
    name: 'processes',
    summary: "List each GPU's processes",
    flags: ['gpu', 'visible'],
    examples: [['gpmtop processes --gpu 0', 'See who uses GPU 0']],
    load: async () => (await readings()).processes,
  },
  {
    name: 'list',
    summary: 'List the drivers, GPUs and slices',
    flags: ['gpu', 'visible'],
    examples: [['gpmtop list --visible', 'See which GPUs this job was given']],
    load: async () => (await readings()).list,
  },
  {
    name: 'details',
    summary: 'Print every fact about each GPU',
    flags: ['gpu', 'visible'],
    examples: [['gpmtop details --gpu 0-1', 'Describe the first two']],
    load: async () => (await readings()).details,
  },
  {
    name: 'doctor',
    summary: 'Check what works here, and say how to fix the rest',
    flags: ['gpu', 'visible'],
    examples: [['gpmtop doctor', 'Find out why a figure is missing']],
    load: async () => (await import('./commands/doctor.ts')).doctor,
  },
  {
    name: 'completion',
    operand: 'SHELL',
    choices: ['bash', 'zsh', 'fish'],
    summary: 'Print a completion script for bash, zsh or fish',
    flags: [],
    examples: [
      ['eval "$(gpmtop completion bash)"', 'In ~/.bashrc'],
      ['eval "$(gpmtop completion zsh)"', 'In ~/.zshrc, after compinit'],
      ['gpmtop completion fish > ~/.config/fish/completions/gpmtop.fish', 'Once, for fish'],
    ],
    load: async () => (await import('./commands/completion.ts')).completeFor(COMMANDS),
  },
  {
    name: 'agent',
    summary: "Serve another machine's --host, through ssh",
    details: 'gpmtop starts it on each host. It ends when its input does.',
    flags: ['interval', 'gpu', 'full-commands', 'stored'],
    examples: [['ssh gpu01 gpmtop agent', 'Check that --host can reach a machine']],
    load: async () => (await import('./commands/agent.ts')).agent,
  },
];

export const usage = ({ name, operand }: Command) =>
  ['gpmtop', name, operand].filter(Boolean).join(' ');
