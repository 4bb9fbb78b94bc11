import { execFile, execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, it } from 'vitest';
import { fakeDriver } from '../support/driver.ts';
import { CLI, environment, jsonLines, run, scratchFolder, start } from '../support/gpmtop.ts';
import { compileIntelDriver, fakeIntelDriver } from '../support/intel.ts';
import { GIB, HWMON, RADEON, simulatedSysfs, under, writeFiles, XE } from '../support/sysfs.ts';

const UNSHARE = ['-rmpf', '--mount-proc', '--kill-child'];
const canUnshare = spawnSync('unshare', [...UNSHARE, 'true']).status === 0;

const ASLEEP = { 'power/control': 'auto', 'power/runtime_status': 'suspended' };
const LOG = ['log', '--format', 'jsonl', '--interval', '200'];

/** `client NODE NAME` starts a process that has a GPU open as descriptor 3, with the fdinfo of that name. */
const PRELUDE = `set -e
  mount --bind "$SYS" /sys
  touch "$FILES/dev/null"; mount --bind /dev/null "$FILES/dev/null"; mount --rbind "$FILES/dev" /dev
  gpmtop() { "$NODE" "$CLI" "$@"; }
  client() {
    touch /dev/dri/$1; exec 3</dev/dri/$1; sleep 100 & exec 3<&-
    mount --bind "$FILES/$2" /proc/$!/fdinfo
  }`;

/** Runs a script where the simulated files are /sys itself. */
async function inNamespace(sys: { root: string }, script: string, fdinfos = {}, more = {}) {
  const FILES = scratchFolder();
  writeFiles(FILES, { 'dev/dri/by-path/none': '', ...fdinfos });
  const env = environment({
    GPMTOP_SYSFS: undefined,
    SYS: sys.root,
    FILES,
    NODE: process.execPath,
    CLI,
    ...more,
  });
  const command = [...UNSHARE, 'bash', '-c', `${PRELUDE}\n${script}`];
  return (await promisify(execFile)('unshare', command, { env })).stdout;
}

/** Whoever opens one of these files hangs, so a test that ends has read none. */
function forbid(folder: string, names: string[]): void {
  for (const name of names) {
    rmSync(join(folder, name), { force: true });
    execFileSync('mkfifo', [join(folder, name)]);
  }
}

function mixedMachine() {
  const sys = simulatedSysfs();
  const amd = sys.addCard('amdgpu', '0000:0a:00.0', RADEON);
  return { sys, amd, arc: sys.addCard('xe', '0000:3a:00.0', XE) };
}

const fdinfo = (id: number, lines: string) =>
  `drm-client-id:\t${id}\ndrm-pdev:\t0000:0a:00.0\n${lines}`;

describe.skipIf(!canUnshare).concurrent('over a simulated /sys', () => {
  it("shows AMD and Intel cards after NVIDIA's, in every output", async () => {
    const { env } = fakeDriver({ gpus: [{}] });
    const script =
      'gpmtop; gpmtop log --duration 1 2>&1; gpmtop doctor; gpmtop list; gpmtop details';
    const output = await inNamespace(mixedMachine().sys, script, {}, env);
    expect(output).toMatch(
      /^0 +Fake H100 .*\n1 +Intel GPU 8086:fff2 .* <=100 .*\n2 +Simulated Radeon .* 73 +3.0G\/16.0G +2200 +188\/255 +61 +ok /m,
    );
    expect(output).toMatch(/,1,Intel GPU 8086:fff2,,,4101,UTILIZATION_IS_UPPER_BOUND,1.00/);
    expect(output).toMatch(/,2,Simulated Radeon,,,4002,POWER,187.50,W/);
    expect(output).toMatch(
      /GPU 1: Intel[^]*note +utilization is .* upper bound[^]*GPU 2: .*\n +ok .* amdgpu driver/,
    );
    expect(output).toMatch(/Device #2: Simulated Radeon[^]*GTT Size\(MB\), +32768.0/);
  });

  it('lists a client once, finds one that comes later, and reads its engines', async () => {
    const { sys, amd } = mixedMachine();
    const lines = 'drm-memory-vram:\t1024 MiB\ndrm-memory-gtt:\t4 KiB\ndrm-engine-gfx:\t5 ns';
    const output = await inNamespace(
      sys,
      `client ${amd.render} game; client ${amd.render} game
      await() { until grep -qs "$1" "$FILES/log"; do sleep 0.1; done; }
      gpmtop ${LOG.join(' ')} >"$FILES/log" &
      await graphics; client ${amd.card} video; await media
      sed -i 's/5 ns/9000000000000 ns/' "$FILES/game/3"; await '"smPercent":100'
      grep -m1 '"smPercent":100' "$FILES/log"`,
      { 'game/3': fdinfo(7, lines), 'video/3': fdinfo(8, 'drm-engine-dec:\t1 ns') },
    );
    expect(jsonLines(output)[0].devices[1].processes).toMatchObject([
      { command: 'sleep 100', types: ['graphics'], gpuMemoryBytes: GIB, smPercent: 100 },
      { types: ['media'], gpuMemoryBytes: 'unsupported' },
    ]);
  });

  it("reads nothing that would wake a card, nor its clients' fdinfo", async () => {
    const { sys, amd, arc } = mixedMachine();
    for (const card of [amd, arc]) card.set(ASLEEP);
    forbid(amd.device, [
      'gpu_busy_percent',
      'gpu_metrics',
      'pp_dpm_sclk',
      ...Object.keys(RADEON).filter((name) => name.startsWith(HWMON)),
    ]);
    forbid(arc.device, [...Object.keys(XE), 'current_link_width']);
    sys.addCard('amdgpu', '0000:0b:00.0', RADEON);
    const script = `mkdir "$FILES/xe"; mkfifo "$FILES/xe/3"; client ${arc.render} xe; gpmtop; gpmtop doctor; gpmtop list`;
    const output = await inNamespace(sys, script);
    expect(output).toMatch(/^0 .* asleep .*\n1 .* asleep .*\n2 .* ok /m);
    expect(output).toMatch(/note +asleep[^]*Device #1: Simulated Radeon \(asleep\)/);
  });

  it("follows ROCm's variable where a scheduler sets CUDA's too", async () => {
    const script = 'ROCR_VISIBLE_DEVICES=0 CUDA_VISIBLE_DEVICES=0 gpmtop snapshot --visible';
    const [{ devices }] = jsonLines(await inNamespace(mixedMachine().sys, script));
    expect(devices).toMatchObject([{ index: 1, vendor: 'AMD' }]);
  });
});

describe.concurrent('NVIDIA on a laptop', () => {
  async function laptop(power: object) {
    const { stdout } = await run(['snapshot'], fakeDriver({ gpus: [{}] }));
    const [sys, driver] = [simulatedSysfs(), fakeDriver({ gpus: [{}] })];
    const card = sys.addCard('nvidia', jsonLines(stdout)[0].devices[0].pciBusId, power);
    const calls = () => Object.values(driver.journal().calls).reduce((a, b) => a + b, 0);
    return { card, calls, log: start(LOG, { env: { ...driver.env, ...sys.env } }) };
  }

  it('is not called while it sleeps, at the start or later', async () => {
    const { card, calls, log } = await laptop(ASLEEP);
    try {
      const [gpu] = (await log.nextFrame()).devices;
      expect(gpu).toMatchObject({ index: 0, vendor: 'NVIDIA', status: 'ok', isAsleep: true });
      expect(calls()).toBe(0);
      for (let round = 0; round < 2; round++) {
        card.set({ 'power/runtime_status': 'active' });
        await log.nextFrame(
          ({ devices: [{ isAsleep, gpm }] }) => !isAsleep && typeof gpm === 'object',
        );
        card.set(ASLEEP);
        await log.nextFrame(({ devices }) => devices[0].isAsleep);
        const before = calls();
        for (let window = 0; window < 3; window++) await log.nextFrame();
        expect(calls()).toBe(before);
      }
    } finally {
      await log.stop();
    }
  });

  it('says nothing of sleep where control is on', async () => {
    const { log } = await laptop({});
    const [gpu] = (await log.nextFrame()).devices;
    await log.stop();
    expect(gpu).not.toHaveProperty('isAsleep');
  });
});

describe.concurrent('beside Level Zero', () => {
  beforeAll(compileIntelDriver);

  async function snapshot(conditions: string[], args: string[] = [], power = {}) {
    const { sys, arc } = mixedMachine();
    arc.set(power);
    sys.addCard('i915', '0000:00:02.0', under('drm/card2/gt/gt0', { rps_act_freq_mhz: 350 }));
    const { env } = fakeIntelDriver('conda-forge', conditions, sys.env);
    return jsonLines((await run(['snapshot', ...args], { env })).stdout)[0].devices;
  }

  it("lists each card once, under Level Zero's index, and fills in what a user is refused", async () => {
    const devices = await snapshot(['user']);
    expect(devices.map(({ index, pciBusId }) => [index, pciBusId])).toEqual([
      [0, '0000:00:02.0'],
      [1, '0000:3a:00.0'],
      [2, '0000:0a:00.0'],
    ]);
    const filled = {
      utilizationPercent: 100,
      isUtilizationUpperBound: true,
      temperatureCelsius: 54,
    };
    expect(devices[1]).toMatchObject({ name: 'Intel(R) Data Center GPU Max 1550', ...filled });
    expect(await snapshot(['user'], ['--gpu', '1'])).toMatchObject([{ index: 1, ...filled }]);
    expect(await snapshot(['user'], ['--gpu', '2'])).toMatchObject([{ index: 2, vendor: 'AMD' }]);
  });

  it("keeps Level Zero's own utilization", async () => {
    const [card] = await snapshot([], ['--gpu', '1']);
    expect(card.utilizationPercent).toBeTypeOf('number');
    expect(card).not.toHaveProperty('isUtilizationUpperBound');
  });

  it('does not start it while the discrete card sleeps', async () => {
    expect(await snapshot(['crash'], [], ASLEEP)).toMatchObject([
      { name: 'Intel GPU 8086:fff2', isAsleep: true },
      { name: 'Intel GPU 8086:fff1', smClockMhz: 350 },
      { vendor: 'AMD' },
    ]);
  });
});
