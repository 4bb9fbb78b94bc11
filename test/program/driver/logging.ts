import type { Device, Frame, Gpm, Process, Slice } from '../../../src/model/frame.ts';
import { fakeDriver, type Scenario, type FakeDriver } from '../../support/driver.ts';
import { run, start } from '../../support/gpmtop.ts';

type Log = ReturnType<typeof start>;

/** Runs `gpmtop log` on short windows for as long as `use` takes, and returns how it ended. */
export async function logging(
  scenario: Scenario,
  use: (log: Log, driver: FakeDriver) => Promise<unknown>,
  env: NodeJS.ProcessEnv = {},
) {
  const driver = fakeDriver(scenario);
  const args = ['log', '--format', 'jsonl', '--interval', '300'];
  const log = start(args, { env: { ...driver.env, ...env } });
  try {
    await use(log, driver);
  } finally {
    await log.stop();
  }
  return { ...(await log.ended), frames: log.frames(), driver };
}

/** One window of a machine. */
export async function snapshotOf(scenario: Scenario): Promise<Frame> {
  const { stdout } = await run(['snapshot', '--interval', '400'], fakeDriver(scenario));
  return JSON.parse(stdout);
}

/** Raw SM activity, or why there is none. */
export const measureActivity = ({ gpm }: Device | Slice) =>
  typeof gpm === 'string' ? gpm : gpm.raw.SM_UTIL;

export const getGpm = ({ gpm }: Device | Slice) => gpm as Gpm;
export const mergeProcesses = (frame: Frame, gpu = 0) => frame.devices[gpu].processes as Process[];

/** Past the kernel's highest PID, so they name no process. */
export const INVENTED_PID = 5_000_000;

export const manyProcesses = (length: number) =>
  Array.from({ length }, (_, n) => ({ pid: INVENTED_PID + n, memory: (n + 1) * 4096 }));
