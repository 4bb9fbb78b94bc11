import { expect, it } from 'vitest';
import { findMetric } from '../../../src/model/metrics.ts';
import { Gpu } from '../../../src/nvml/gpu.ts';
import type { Nvml } from '../../../src/nvml/nvml.ts';

it('is lost only once every call has failed for a second on end', () => {
  let isFailing = false;
  const answer = () => (isFailing ? 'failed' : 'unsupported');
  const nvml = { uint: answer, struct: answer, field: answer } as unknown as Nvml;
  const gpu = new Gpu(nvml, { address: 1n }, null, new Map());
  const lost = [true, true, false, true, true, true].map((fails, n) => {
    isFailing = fails;
    gpu.step(500 * n, false);
    return gpu.isLost;
  });
  expect(lost).toEqual([false, false, false, false, false, true]);
});

it('numbers NVLinks 18 to 35 apart from the first 18', () => {
  expect(['97', '212', '247'].map((id) => findMetric(id)?.name)).toEqual([
    'NVLINK_L17_TX_PER_SEC',
    'NVLINK_L18_RX_PER_SEC',
    'NVLINK_L35_TX_PER_SEC',
  ]);
});
