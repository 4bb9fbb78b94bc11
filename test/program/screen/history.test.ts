import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { it } from 'vitest';
import { fakeDriver } from '../../support/driver.ts';
import { frameWith } from '../../support/frames.ts';
import { start, until } from '../../support/gpmtop.ts';
import { gpuWith, listFiles, newStore, record } from '../../support/store.ts';
import { openTerminal } from '../../support/terminal.ts';

const HOUR_MS = 3_600_000;

/** Two minutes of a job, which ended so long ago, and half a minute without it. */
function framesOfJob(agoMs: number, command: string, pid: number, fields) {
  return Array.from({ length: 150 }, (_, n) => ({
    ...frameWith([gpuWith(n < 120, n < 120 ? [{ pid, command }] : [], fields)], pid + n),
    ...{ host: hostname(), endTimeMs: Date.now() - agoMs + 1000 * (n - 120) },
  }));
}

it('opens with the stored past, and goes back through all of it', async () => {
  const [store, driver] = [newStore(), fakeDriver({ gpus: [{}] })];
  const env = { ...driver.env, GPMTOP_STORE: store };
  const snapshot = await start(['snapshot', '--interval', '200'], { env }).ended;
  const { uuid } = JSON.parse(snapshot.stdout).devices[0];
  const frames = [
    ...framesOfJob(72 * HOUR_MS, 'python monday.py', 1000, { uuid, temperatureCelsius: 77 }),
    ...framesOfJob(3 * HOUR_MS, 'python night.py', 2000, { uuid, temperatureCelsius: 66 }),
  ];
  await record(store, frames, { host: hostname() });

  const terminal = await openTerminal([], { env, columns: 160, rows: 45 });
  await terminal.waitFor(/no recorder[^]*ended night\.py/);
  terminal.press('{', '{', '{', '[');
  await terminal.waitFor(/PAUSED[^]*night\.py .*66°C[^]*█{20}/);
  terminal.press('g');
  await terminal.waitFor(/PAUSED[^]*monday\.py .*77°C/);
  terminal.press('Space');
  await terminal.waitFor(/41°C/);
});

it('says that a recorder runs', async () => {
  const store = newStore();
  const env = { ...fakeDriver({ gpus: [{}] }).env, GPMTOP_STORE: store };
  const recorder = start(['record'], { env });
  try {
    await until(() => existsSync(store) && listFiles(store).length > 1);
    await (await openTerminal([], { env })).waitFor('recorder on');
  } finally {
    await recorder.stop();
  }
});
