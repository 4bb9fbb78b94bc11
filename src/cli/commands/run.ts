import type { Flags } from '../flags.ts';
import { Family } from '../job/family.ts';
import { readInheritance } from '../job/inheritance.ts';
import { launch, type Ending } from '../job/launch.ts';
import { Monitor } from '../job/monitor.ts';
import { Recorder } from '../job/recorder.ts';
import { jobSummary } from '../../outputs/job-summary.ts';
import { isIgnored, STOP_SIGNALS } from '../../os/signals.ts';
import { restoreDefault } from '../../os/libc.ts';
import { writeStderr } from '../../os/notice.ts';
import { mapProcesses, type Process } from '../../model/frame.ts';
import { maskArguments, withNameOnly } from '../../model/secrets.ts';
import { UsageError } from '../../base/errors.ts';
import { QUANTITIES, sensorsFor } from '../../model/quantities.ts';
import { Sampler } from '../../sources/live/sampler.ts';
import { samplerOptions } from '../sampling.ts';

/** An early first look at the processes, for a job that is over within one window. */
const FIRST_WINDOW_MS = 500;

export async function run(flags: Flags, command: string[]): Promise<number> {
  if (flags.output === '-') throw new UsageError("--output needs a file: stdout is the command's");
  const inheritance = readInheritance();
  const family = new Family();
  const options = samplerOptions(flags);
  const firstWindowMs = Math.min(FIRST_WINDOW_MS, options.intervalMs);
  const sampler = new Sampler({
    ...options,
    ...sensorsFor(flags.output ? QUANTITIES : []),
    firstWindowMs,
    energy: true,
  });
  const descriptors = inheritance.descriptors.map(({ fd }) => fd);
  const recorder =
    flags.output === undefined ? undefined : new Recorder(flags.output, flags, descriptors);
  const isFull = flags['full-commands'];
  const hideOthers = (processes: Process[]) =>
    processes.map((each) =>
      isFull || family.kinshipOf(each) !== 'other' ? each : withNameOnly(each),
    );
  const monitor = new Monitor(sampler, family, (frame) =>
    recorder?.add(mapProcesses(frame, hideOthers)),
  );

  let running: Promise<Ending>;
  try {
    await monitor.begin(recorder?.open());
    running = launch(command, { ...inheritance, env: family.marked(inheritance.env) });
  } catch (error) {
    await recorder?.close();
    throw error;
  }
  recorder?.begin();
  const ending = await running;
  const wallMs = await monitor.end();
  const notes = [...monitor.notes, ...((await recorder?.close()) ?? [])];

  const uses = monitor.uses.map((use) => ({ ...use, precision: flags.precision }));
  const line = isFull ? command.join(' ') : maskArguments(command);
  // A stderr that nobody reads must not leave gpmtop deaf.
  STOP_SIGNALS.filter((signal) => !isIgnored(signal)).forEach(restoreDefault);
  await writeStderr(jobSummary({ ...ending, command: line, wallMs, uses, notes }));
  // A shell leaves its loop or script only if Ctrl-C killed what it was waiting for.
  if (ending.signal === 'SIGINT') process.kill(process.pid, 'SIGINT');
  return ending.status;
}
