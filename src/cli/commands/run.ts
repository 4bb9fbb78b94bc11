import { resolve } from 'node:path';
import { errorText, UsageError } from '../../base/errors.ts';
import { MAIN_METRICS, narrowToRun, ReportBuilder } from '../../insight/report/report.ts';
import { KEPT_FOR_VERDICTS } from '../../insight/usage.ts';
import { mapProcesses, type Frame, type Run } from '../../model/frame.ts';
import { METRICS, sensorsFor } from '../../model/metrics.ts';
import { maskArguments, withNameOnly } from '../../model/secrets.ts';
import { restoreDefault } from '../../os/libc.ts';
import { writeStderr } from '../../os/output.ts';
import { isIgnored, STOP_SIGNALS } from '../../os/signals.ts';
import { reportJson } from '../../outputs/report/json.ts';
import { runSummary } from '../../outputs/report/run-summary.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import { listPtracerVariables, StackSampler } from '../../sources/stacks.ts';
import { EventHook } from '../event-hook.ts';
import type { Flags } from '../flags.ts';
import { launch, readInheritance, type Ending } from '../job/launch.ts';
import { MarkFile } from '../job/marks.ts';
import { Monitor, RunMembers } from '../job/monitor.ts';
import { Recorder } from '../job/recorder.ts';
import { samplerOptions } from '../sources.ts';

/** An early first look at the processes, for a job that is over within one window. */
const FIRST_WINDOW_MS = 500;

/** The variables that a recording keeps. They bear on a job's speed, and hold no secret. */
const KEPT_VARIABLES = [
  ...[
    'CUDA_VISIBLE_DEVICES',
    'ROCR_VISIBLE_DEVICES',
    'CUDA_LAUNCH_BLOCKING',
    'NVIDIA_TF32_OVERRIDE',
  ],
  ...['OMP_NUM_THREADS', 'PYTORCH_CUDA_ALLOC_CONF', 'SLURM_CPUS_PER_TASK'],
];

function listSettings({ precision, gpu, visible }: Flags, intervalMs: number): Run['settings'] {
  const all = [
    ...Object.entries({
      '--interval': intervalMs,
      '--precision': precision,
      '--gpu': gpu,
      '--visible': visible,
    }),
    ...KEPT_VARIABLES.map((name) => [name, process.env[name]] as const),
  ];
  return Object.fromEntries(
    all.flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])),
  );
}

/** Of a process outside the job, only the program's name is kept. */
const hideOthers = (frame: Frame) =>
  mapProcesses(frame, (all) =>
    all.map((process) => (process.runId ? process : withNameOnly(process))),
  );

/** A full or missing folder for temporary files must not keep the job from running. */
function openMarks(notify: (text: string) => void): MarkFile | undefined {
  try {
    return new MarkFile();
  } catch (error) {
    notify(`Marks were not read: ${errorText(error)}.`);
    return undefined;
  }
}

function checkFiles({ output, summary }: Flags): void {
  for (const [flag, path] of Object.entries({ output, summary }))
    if (path === '-') throw new UsageError(`--${flag} needs a file: stdout is the command's`);
  if (output && summary && resolve(output) === resolve(summary))
    throw new UsageError('--output and --summary need a file each');
}

export async function run(flags: Flags, command: string[]): Promise<number> {
  checkFiles(flags);
  const inheritance = readInheritance();
  const options = samplerOptions(flags);
  const sampler = new Sampler({
    ...options,
    ...sensorsFor(
      flags.output ? METRICS : [...KEPT_FOR_VERDICTS, ...(flags.summary ? MAIN_METRICS : [])],
    ),
    firstWindowMs: Math.min(FIRST_WINDOW_MS, options.intervalMs),
    energy: true,
  });
  const descriptors = inheritance.descriptors.map(({ fd }) => fd);
  const recorder = flags.output
    ? new Recorder('recording', flags.output, flags, descriptors)
    : undefined;
  const summary = flags.summary
    ? new Recorder('summary', flags.summary, flags, descriptors)
    : undefined;
  const files = [recorder, summary].filter((file) => file !== undefined);
  const closeFiles = async () => (await Promise.all(files.map((file) => file.close()))).flat();
  const [members, builder] = [new RunMembers(), new ReportBuilder(flags)];
  const stacks = flags['no-stacks']
    ? undefined
    : new StackSampler(({ runId }) => runId === members.id);
  const hook =
    flags['on-event'] === undefined
      ? undefined
      : new EventHook(flags['on-event'], (text) => monitor.notes.add(text), members.id);
  const monitor: Monitor = new Monitor(sampler, members, (frame) => {
    stacks?.addTo(frame);
    marks?.addTo(frame);
    const shown = options.fullCommands ? frame : hideOthers(frame);
    builder.add(shown);
    for (const timeline of builder.history.hosts.values()) hook?.check(timeline);
    recorder?.add(shown);
  });

  const marks = openMarks((text) => monitor.notes.add(text));
  // The command's words and environment are bytes.
  const env = [
    ...members
      .markEnvironment(inheritance.env)
      .filter((entry) => !/^GPMTOP_(MARKS|PTRACER)=/.test(entry)),
    `GPMTOP_MARKS=${Buffer.from(marks?.path ?? '/dev/null').toString('latin1')}`,
    ...(stacks ? listPtracerVariables() : []),
  ];

  let running: Promise<Ending>;
  try {
    await Promise.all([monitor.begin(), ...files.map((file) => file.open())]);
    running = launch(command, { ...inheritance, env });
  } catch (error) {
    await closeFiles();
    throw error;
  }
  const started = (monitor.run = {
    id: members.id,
    command: options.fullCommands ? command.join(' ') : maskArguments(command),
    startTimeMs: Date.now(),
    settings: listSettings(flags, options.intervalMs),
  });
  for (const file of files) file.begin();
  const ending = await running;
  const ended = { ...started, exit: { timeMs: Date.now(), ...ending } };
  stacks?.stop();
  await monitor.end(ended);
  marks?.remove();
  const name = flags.output ?? flags.summary ?? ended.command;
  const report =
    builder.history.hosts.size > 0 ? builder.build(name, [...monitor.notes]) : undefined;
  if (report) summary?.addSummary(reportJson(narrowToRun(report, ended)));
  else if (summary) monitor.notes.add('No summary was written, since no GPU was read.');
  const notes = [...monitor.notes, ...(await closeFiles())];

  // A stderr that nobody reads must not leave gpmtop deaf.
  STOP_SIGNALS.filter((signal) => !isIgnored(signal)).forEach(restoreDefault);
  await writeStderr(
    runSummary(ended, report, {
      notes,
      assumedPids: members.assumed.size,
      stackProblem: stacks?.problem,
    }),
  );
  // A shell leaves its loop or script only if Ctrl-C killed what it was waiting for.
  if (ending.signal === 'SIGINT') process.kill(process.pid, 'SIGINT');
  return ending.status;
}
