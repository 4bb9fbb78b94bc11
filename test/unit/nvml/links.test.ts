import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { Nvlinks, PcieLink, portLanes, Rising } from '../../../src/nvml/links.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

const DEVICE = { address: 1n };

describe('a total of errors', () => {
  /** The state after each of these readings, half a minute apart. */
  const statesOf = (totals, stepMs = 30_000) => {
    const rising = new Rising(8);
    return totals.map((total, n) => (rising.update(total, n * stepMs), rising.state));
  };

  it('is not rising if it is old, slow, or cleared', () => {
    expect(statesOf([9000, 9000, 9004, 9008, 9012, 0, 1]).slice(1)).not.toContain(true);
    expect(statesOf([0, 50], 3_600_000)).toEqual(['not-collected', false]);
  });

  it('is rising for ten minutes after a bad one, even across a failed reading', () => {
    const states = statesOf([0, 5, 10, 'failed', ...Array(20).fill(10)]);
    expect(states.slice(0, 4)).toEqual(['not-collected', false, true, true]);
    expect(states.lastIndexOf(true)).toBe(21);
  });
});

describe('a PCIe link', () => {
  const verdicts = (port, ...readings) => {
    let lanes;
    const uint = (name) => (name.includes('CurrPcie') ? lanes : 16);
    const link = new PcieLink({ uint }, DEVICE, () => port);
    return readings.map(
      ([now, pstate], n) => ((lanes = now), link.read(n * 30_000, pstate).isNarrow),
    );
  };

  it('may be as narrow as its slot, and narrower at rest', () => {
    expect(verdicts(8, [8, 0], [1, 8], [8, 2])).toEqual([false, false, false]);
    expect(verdicts(16, [4, 8])).toEqual(['not-collected']);
  });

  it('is narrow from when it works so until it is whole', () => {
    expect(verdicts(16, [8, 0], [8, 8], [16, 0])).toEqual([true, true, false]);
  });

  it('is held to its own past where its port is unknown', () => {
    expect(verdicts(0, [8, 0], [4, 0])).toEqual([false, true]);
  });

  it.each([
    ['8\n', 8],
    ['32\n', 0],
    ['255\n', 0],
  ])('reads a port that says %j', (text, lanes) => {
    const root = scratchFolder();
    mkdirSync(`${root}/port/card`, { recursive: true });
    writeFileSync(`${root}/port/max_link_width`, text);
    symlinkSync('port/card', `${root}/0000:01:00.0`);
    expect([portLanes('0000:01:00.0', root), portLanes('none', root)]).toEqual([lanes, 0]);
  });
});

describe('NVLinks', () => {
  const [BRIDGE, SWITCH] = [0, 2];

  function gpuWith(states, { farEnd = BRIDGE, switched = new Map(), isMig = false } = {}) {
    const gpu = { states, counters: { 161: 500, 162: 3 }, calls: 0 };
    const nvml = {
      field(_, id, link) {
        gpu.calls++;
        if (id === 91) return states.length;
        if (id === 165) return gpu.states[link];
        return id in gpu.counters ? (link === 1 ? gpu.counters[id] : 0) : 'unsupported';
      },
      uint: () => farEnd,
      pair: () => [Number(isMig), 0],
    };
    const links = new Nvlinks(nvml, DEVICE, switched);
    let second = 0;
    const after = (seconds) => {
      for (; seconds > 0; seconds--) links.read(1000 * second++);
      return links.read(1000 * second);
    };
    return Object.assign(gpu, { after });
  }

  it.each([
    ['none', [], 'unsupported'],
    ['no bridge', [0, 0, 0, 0], false],
    ['one bridge of two', [1, 1, 0, 0], false],
  ])('are not down on a card with %s', (_, states, isDown) => {
    expect(gpuWith(states).after(90).isDown).toBe(isDown);
  });

  it('are down once one that was up is, but not while it sleeps', () => {
    const gpu = gpuWith([1, 1, 1]);
    gpu.after(1);
    gpu.states = [1, 2, 2];
    expect(gpu.after(31)).toMatchObject({ up: 3, isDown: false });
    gpu.states = [1, 0, 1];
    expect(gpu.after(31)).toMatchObject({ up: 2, isDown: true, errors: 503 });
  });

  it('are held to those of the other GPUs on a switch', () => {
    const on = { farEnd: SWITCH, switched: new Map() };
    const gpus = [
      [1, 0, 0],
      [0, 0, 0],
      [1, 1, 0],
    ].map((states) => gpuWith(states, on));
    gpus.push(gpuWith([0, 0, 0], { ...on, isMig: true }));
    for (const gpu of gpus) gpu.after(1);
    expect(gpus.map((gpu) => gpu.after(1).isDown)).toEqual([true, true, false, false]);
  });

  it.each([
    [{ 161: 500, 162: 3 }, { 161: 504 }, false],
    [{ 161: 500, 162: 3 }, { 161: 520 }, true],
    [{ 161: 500, 162: 3 }, { 162: 4 }, true],
    [{ 208: 500, 215: 3 }, { 215: 4 }, true],
  ])('with counters %j, and then %j, are erring: %s', (before, change, isErring) => {
    const gpu = Object.assign(gpuWith([1, 1]), { counters: before });
    expect(gpu.after(90)).toMatchObject({ isErring: false, errors: 503 });
    gpu.counters = { ...before, ...change };
    expect(gpu.after(31).isErring).toBe(isErring);
  });

  it('cost at most three calls a second', () => {
    const gpu = gpuWith(Array(18).fill(1));
    gpu.after(0);
    for (let second = 0; second < 70; second++) {
      gpu.calls = 0;
      gpu.after(1);
      expect(gpu.calls).toBeLessThanOrEqual(3);
    }
  });
});
