// usage: npm run bench [-- [--warm-up SEC] [--measure SEC] MACHINE...]
// Measures gpmtop beside nvtop on one driver. `real` is this machine's; the others are simulated.
import { parseArgs } from 'node:util';
import compile from '../test/support/compile.ts';
import { MACHINES } from './cost/machines.ts';
import { startUp, steadyState } from './cost/measure.ts';
import { printSlowdown } from './cost/slowdown.ts';
import { printTable } from './markdown.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'warm-up': { type: 'string', default: '180' },
    measure: { type: 'string', default: '120' },
  },
});
const timing = {
  warmUpMs: 1000 * Number(values['warm-up']),
  measureMs: 1000 * Number(values.measure),
};
const names =
  positionals.length > 0 ? positionals : Object.keys(MACHINES).filter((name) => name !== 'real');

compile();
const rows = [];
for (const name of names) {
  const kind = MACHINES[name];
  if (!kind)
    throw new Error(`no machine "${name}"; choose from ${Object.keys(MACHINES).join(', ')}`);
  const machine = kind.start();
  try {
    const { cpu, ...steady } = await steadyState(machine.env, timing);
    const first = await startUp(machine.env);
    const share = (percent: number) =>
      `${percent.toFixed(2)}% (${(percent / cpu.nvtop).toFixed(2)}×)`;
    rows.push([
      kind.title,
      `${cpu.nvtop.toFixed(2)}%`,
      share(cpu.live),
      `${cpu.sampler.toFixed(2)}%`,
      share(cpu.log),
      steady.memoryMb.toFixed(0),
      `${first.rows.toFixed(2)}, ${first.figures.toFixed(2)}`,
      steady.keyMs.toFixed(0),
      `${steady.bytesPerSecond.toFixed(0)}, ${steady.pausedBytes}`,
    ]);
  } finally {
    machine.stop();
  }
}
printTable(
  [
    'Machine',
    'nvtop',
    'Live view',
    'Its sampler',
    '`log`',
    'Memory, MB',
    'First rows, figures, s',
    'Key, ms',
    'Bytes/s, paused',
  ],
  rows,
);
if (names.includes('real')) await printSlowdown();
