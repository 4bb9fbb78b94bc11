import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeThrottleReasons } from '../../../src/drm/amdgpu.ts';
import { parseGpuMetrics } from '../../../src/drm/gpu-metrics.ts';
import { EngineUse, parseFdinfo } from '../../../src/drm/processes.ts';
import { metricsTable } from '../../support/sysfs.ts';

const SEEDED = { seed: 16, numRuns: 300 };
const isAmount = (value: number) => Number.isFinite(value) && value >= 0;

/** Entries are [id, type, bytes, ...values]. */
function taggedTable(entries: number[][]): Buffer {
  const parts = entries.map(([id, type, bytes, ...values]) => {
    const part = Buffer.alloc(8 + bytes * values.length);
    part.writeUInt32LE((type << 20) | (id << 10) | values.length);
    values.forEach((value, n) => part.writeUIntLE(value, 8 + n * bytes, Math.min(bytes, 6)));
    return part;
  });
  const table = Buffer.concat([metricsTable('1.9', 8, [[4, entries.length, 4]]), ...parts]);
  table.writeUInt16LE(table.length);
  return table;
}

const instinct = { watts: 612, busyPercent: 97, coreMhz: 1900, joules: 3 };
const instinctTable = (version: string, size: number, energy: number, core: number, more: number[][] = []) =>
  metricsTable(version, size, [[10, 612], [12, 97], [energy, 3 * 2 ** 16, 8], [core, 1900], ...more]); // prettier-ignore

// prettier-ignore
const TABLES: [string, Buffer, object][] = [
  ['1.3', metricsTable('1.3', 120, [[4, 50], [6, 64], [16, 9], [22, 120], [40, 1], [54, 2300], [74, 16], [76, 160]]),
    { edgeCelsius: 50, hotspotCelsius: 64, busyPercent: 9, watts: 120, coreMhz: 2300, memoryMhz: undefined, lanes: 16, gigatransfers: 16 }],
  ['1.4', instinctTable('1.4', 288, 24, 240), instinct],
  ['1.5', instinctTable('1.5', 360, 88, 312), instinct],
  ['1.6', instinctTable('1.6', 1664, 16, 264, [[480, 40, 4], [484, 60, 4]]), instinct],
  ['1.7', instinctTable('1.7', 2208, 24, 296, [[576, 40, 4], [580, 60, 4]]), instinct],
  ['1.8', instinctTable('1.8', 3872, 24, 296, [[784, 40, 4], [788, 60, 4]]), instinct],
  ['1.9', taggedTable([[99, 0, 1, 7], [3, 2, 2, 612], [4, 2, 2, 97], [7, 6, 8, 3 * 2 ** 16], [33, 2, 2, 1900, 1800], [40, 4, 4, 1, 2, 40, 60], [16, 2, 2, 16], [17, 2, 2, 320], [37, 2, 2, 1300]]),
    { ...instinct, lanes: 16, gigatransfers: 32, memoryMhz: 1300 }],
  ['2.1', metricsTable('2.1', 120, [[4, 4250], [28, 79], [40, 3100], [64, 800]]),
    { edgeCelsius: 42.5, busyPercent: undefined, watts: 3.1, coreMhz: 800, throttleBits: undefined }],
  ['2.2', metricsTable('2.2', 128, [[28, 5500], [40, 18], [64, 800], [76, 900], [120, 2, 8]]),
    { busyPercent: 55, watts: 18, coreMhz: 900, throttleBits: 2n }],
  ['3.0', metricsTable('3.0', 264, [[42, 33], [112, 70_000, 4], [174, 2900]]), { busyPercent: 33, watts: 70, coreMhz: 2900 }],
];

describe('gpu_metrics', () => {
  it.each(TABLES)('reads version %s', (version, table, figures) => {
    expect(parseGpuMetrics(table)).toMatchObject({ version, ...figures });
  });

  it.each(TABLES.slice(3, 7))("finds the second partition's dies in %s", (_, table) => {
    expect(parseGpuMetrics(table).dieBusy(1, 2)).toEqual([40, 60]);
  });

  it('refuses a version or a size that it does not know', () => {
    for (const table of [metricsTable('1.0', 80), metricsTable('1.3', 128), Buffer.alloc(120)])
      expect(parseGpuMetrics(table)).toBe('unsupported');
  });

  it('refuses a table that is cut off anywhere', () => {
    fc.assert(
      fc.property(fc.constantFrom(...TABLES), fc.nat(), ([, table], cut) => {
        expect(parseGpuMetrics(table.subarray(0, cut % table.length))).toBe('failed');
      }),
      SEEDED,
    );
  });

  it('makes amounts or a reason of random bytes, under a good header or none', () => {
    const bytes = fc.uint8Array({ minLength: 1, maxLength: 400, size: 'max' });
    fc.assert(
      fc.property(
        fc.constantFrom(...TABLES),
        fc.constantFrom(0, 4, 8, 17),
        bytes,
        ([, table], kept, noise) => {
          const metrics = parseGpuMetrics(Buffer.from(table).fill(noise, kept));
          if (typeof metrics === 'string') return ['failed', 'unsupported'].includes(metrics);
          const values = [...Object.values(metrics), ...(metrics.dieBusy?.(7, 8) ?? [])];
          return values.filter((value) => typeof value === 'number').every(isAmount);
        },
      ),
      SEEDED,
    );
  });

  it('takes a running total that rose for throttling', () => {
    const at = (power: number) =>
      parseGpuMetrics(metricsTable('1.6', 1664, [[40, power, 4], [44, 9, 4]])); // prettier-ignore
    expect(decodeThrottleReasons(at(5), undefined, false)).toBe('not-collected');
    expect(decodeThrottleReasons(at(5), at(5), false)).toEqual([]);
    expect(decodeThrottleReasons(at(6), at(5), false)).toEqual(['power-cap']);
  });
});

const XE = `pos:\t0\ndrm-driver:\txe\ndrm-client-id:\t31\ndrm-pdev:\t0000:03:00.0
drm-total-vram0:\t9 MiB\ndrm-shared-vram0:\t0\ndrm-memory-vram0:\t1 KiB\ndrm-resident-vram0:\t8 MiB
drm-memory-gtt: \t12 KiB\ndrm-cycles-ccs:\t4000\ndrm-total-cycles-ccs:\t90000\ndrm-engine-capacity-ccs:\t4\n`;

describe('fdinfo', () => {
  it('tells apart the keys that begin alike', () => {
    expect(parseFdinfo(XE)).toEqual({
      id: 31,
      pciBusId: '0000:03:00.0',
      engines: new Map([['ccs', { busy: 4000, elapsed: 90_000, capacity: 4 }]]),
      resident: new Map(Object.entries({ vram0: 8 * 2 ** 20, gtt: 12_288 })),
      shared: new Map([['vram0', 0]]),
    });
  });

  it('takes no figure from a line that is cut off', () => {
    for (let length = 0; length < XE.length; length++) {
      const text = XE.slice(0, length);
      expect(parseFdinfo(text)).toEqual(parseFdinfo(text.replace(/.*$/, '')));
    }
  });

  it('makes amounts or nothing of random bytes', () => {
    const piece = fc.oneof(
      fc.constantFrom(...XE.split(/(?<=[\t\n])/), '9'.repeat(19), '-1', ' MiB\n', '\n'),
      fc.uint8Array().map((bytes) => Buffer.from(bytes).toString()),
    );
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 80, size: 'max' }), (pieces) => {
        const { resident, shared, engines } = parseFdinfo(`drm-client-id:\t1\n${pieces.join('')}`);
        const bytes = [...resident.values(), ...shared.values()];
        expect(bytes.every((each) => Number.isSafeInteger(each) && each >= 0)).toBe(true);
        expect(
          [...engines.values()].every(({ busy, capacity }) => isAmount(busy) && capacity >= 1),
        ).toBe(true);
      }),
      SEEDED,
    );
  });
});

describe("a client's engine use", () => {
  function shares(...texts: string[]) {
    const use = new EngineUse();
    return texts.map((text, second) => {
      use.begin(1000 * second);
      const all = use.measureShares(parseFdinfo(`drm-client-id:\t1\n${text}\n`));
      return all && Math.max(0, ...all.values());
    });
  }

  it('keeps the peak of a count that falls, and starts a new engine from nothing', () => {
    const gfx = (seconds: number) => `drm-engine-gfx:\t${seconds * 1e9} ns`;
    expect(shares('', gfx(0.5), gfx(0.25), gfx(0.75))).toEqual([undefined, 0.5, 0, 0.25]);
  });

  it("is a share of xe's own cycles, and of all the engines of a class", () => {
    const ccs = (busy: number, all: number) =>
      `drm-cycles-ccs:\t${busy}\ndrm-total-cycles-ccs:\t${all}\ndrm-engine-capacity-ccs:\t4`;
    expect(shares(ccs(100, 1000), ccs(300, 1100))).toEqual([undefined, 0.5]);
  });
});
