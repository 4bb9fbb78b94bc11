import { FLAGS, STORE_FLAGS, type Flag, type FlagName, type Flags } from './flags.ts';

/** Runs a command. It may return an exit status other than 0. */
export type Run = (flags: Flags, operands: string[]) => Promise<number | undefined> | Promise<void>;

export interface Command {
  /** Empty for the live view. */
  name: string;
  /** One in brackets may be left out. */
  operand?: string;
  /** Whether its operands are another program's command line, which needs no `--` before it. */
  wraps?: boolean;
  summary: string;
  flags: FlagName[];
  /** Each command loads only its own code, so the plain ones start without Ink and React. */
  load: () => Promise<Run>;
}

const sysmon = () => import('./commands/readings.ts');

export const COMMANDS: readonly Command[] = [
  {
    name: '',
    summary: 'the live view; with no terminal, one reading as text',
    flags: [
      'interval',
      'gpu',
      'visible',
      'metrics',
      'precision',
      'user',
      'pid',
      'once',
      'readonly',
      'no-mouse',
      'ascii',
      'demo',
      'full-commands',
      'host',
      'remote-path',
    ],
    load: async () => (await import('./commands/live.ts')).live,
  },
  {
    name: 'log',
    summary: 'a stream of windows, with --format csv (the default), jsonl or smitool',
    flags: [
      'format',
      'output',
      'append',
      'force',
      'full-commands',
      'interval',
      'duration',
      'gpu',
      'visible',
      'metrics',
      'precision',
      'binary',
      'host',
      'remote-path',
    ],
    load: async () => (await import('./commands/log.ts')).log,
  },
  {
    name: 'replay',
    operand: 'FILE',
    summary: 'the view on a jsonl log; with --format or --output, that log (or -) converted',
    flags: [
      'speed',
      'from',
      'to',
      'gpu',
      'metrics',
      'precision',
      'user',
      'pid',
      'no-mouse',
      'ascii',
      'format',
      'output',
      'append',
      'force',
      'full-commands',
    ],
    load: async () => (await import('./commands/replay.ts')).replay,
  },
  {
    name: 'report',
    operand: '[FILE [OTHER]]',
    summary: 'what happened in a recording or the store, or how two recordings differ',
    flags: [
      'job',
      'since',
      'until',
      'user',
      'host',
      'remote-path',
      'from',
      'to',
      'gpu',
      'metrics',
      'precision',
      'format',
      'output',
      'force',
      'full-commands',
    ],
    load: async () => (await import('./commands/report.ts')).report,
  },
  {
    name: 'jobs',
    summary: 'the jobs that run now; with --since, the past ones and their sums by user',
    flags: [
      'since',
      'until',
      'job',
      'verdict',
      'sort',
      'count',
      'by-user',
      'format',
      'user',
      'precision',
      'interval',
      'gpu',
      'visible',
      'full-commands',
      'host',
      'remote-path',
    ],
    load: async () => (await import('./commands/jobs.ts')).jobs,
  },
  {
    name: 'metrics',
    summary: 'one table of GPM metrics for each GPU and slice; with --list, the catalogue',
    flags: ['metrics', 'precision', 'list', 'interval', 'gpu', 'visible'],
    load: async () => (await import('./commands/readings.ts')).metrics,
  },
  {
    name: 'snapshot',
    summary: 'one reading, with --format json (the default) or cudamemstat',
    flags: ['format', 'interval', 'gpu', 'visible', 'full-commands'],
    load: async () => (await import('./commands/readings.ts')).snapshot,
  },
  {
    name: 'processes',
    summary: "each GPU's processes",
    flags: ['gpu', 'visible'],
    load: async () => (await sysmon()).processes,
  },
  {
    name: 'list',
    summary: 'the drivers, GPUs and slices',
    flags: ['gpu', 'visible'],
    load: async () => (await sysmon()).list,
  },
  {
    name: 'details',
    summary: 'every fact about each GPU',
    flags: ['gpu', 'visible'],
    load: async () => (await sysmon()).details,
  },
  {
    name: 'free',
    summary: 'the UUIDs of idle, healthy GPUs or slices, for CUDA_VISIBLE_DEVICES',
    flags: ['count', 'memory', 'wait', 'gpu', 'visible', 'host', 'remote-path'],
    load: async () => (await import('./commands/free.ts')).free,
  },
  {
    name: 'run',
    operand: '-- COMMAND',
    wraps: true,
    summary: 'run a command, then sum up its use of the GPUs; --output also records it',
    flags: [
      'output',
      'force',
      'on-event',
      'no-stacks',
      'full-commands',
      'precision',
      'interval',
      'gpu',
      'visible',
    ],
    load: async () => (await import('./commands/run.ts')).run,
  },
  {
    name: 'record',
    summary: "keep this machine's history in the store, for the live view, jobs and report",
    flags: [...STORE_FLAGS, 'interval', 'gpu', 'visible'],
    load: async () => (await import('./commands/record.ts')).record,
  },
  {
    name: 'serve',
    summary: 'a Prometheus exporter',
    flags: [
      'listen',
      'owners',
      'dcgm',
      'record',
      ...STORE_FLAGS,
      'precision',
      'interval',
      'gpu',
      'visible',
    ],
    load: async () => (await import('./commands/serve.ts')).serve,
  },
  {
    name: 'agent',
    summary: 'what --host runs on each host; it ends when its input does',
    flags: ['interval', 'gpu', 'full-commands', 'stored'],
    load: async () => (await import('./commands/agent.ts')).agent,
  },
  {
    name: 'doctor',
    summary: 'what works on this machine, and how to fix what does not',
    flags: ['gpu', 'visible'],
    load: async () => (await import('./commands/doctor.ts')).doctor,
  },
];

function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([term]) => term.length));
  return rows.map(([term, meaning]) => `  ${term.padEnd(width)}  ${meaning}\n`).join('');
}

function flagRow(name: FlagName): [string, string] {
  const { short, takes, help }: Flag = FLAGS[name];
  return [`${short ? `-${short},` : '   '} --${name} ${takes ?? ''}`, help];
}

export const usage = ({ name, operand }: Command) =>
  ['gpmtop', name, operand].filter(Boolean).join(' ');

/** The help of one command. The live view's covers them all. */
export function helpText(command: Command): string {
  if (command.name) {
    return `Usage: ${usage(command)}\n\n${command.summary}\n\n${columns(command.flags.map(flagRow))}`;
  }
  return [
    'gpmtop: a top for GPUs, with raw and clock-corrected SM activity side by side.\n',
    `Commands\n${columns(COMMANDS.map((each) => [usage(each), each.summary]))}`,
    `Flags\n${columns((Object.keys(FLAGS) as FlagName[]).map(flagRow))}`,
    'Exit status: 0; 1 for a failure; 2 for bad usage. In the live view, ? shows the keys.\n',
  ].join('\n');
}
