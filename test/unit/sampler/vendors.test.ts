import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { diagnoseDevice } from '../../../src/insight/diagnosis.ts';
import { whyNoGpm } from '../../../src/insight/missing.ts';
import { countIntelGpus } from '../../../src/levelzero/kernel.ts';
import { unknownDevice } from '../../../src/model/frame.ts';
import { scratchFolder } from '../../support/gpmtop.ts';

test("Intel's GPUs are counted by their render nodes", () => {
  const drm = scratchFolder();
  const nodes = { card0: '0x8086', renderD128: '0x8086', renderD129: '0x10de', renderD130: '' };
  for (const [node, vendor] of Object.entries(nodes)) {
    mkdirSync(join(drm, node, 'device'), { recursive: true });
    if (vendor) writeFileSync(join(drm, node, 'device/vendor'), `${vendor}\n`);
  }
  expect(countIntelGpus(drm)).toBe(1);
  expect(countIntelGpus(join(drm, 'absent'))).toBe(0);
});

function gpu(vendor: string, readings = {}) {
  const identity = { index: 3, vendor, name: 'GPU', uuid: null, pciBusId: null };
  return { ...unknownDevice({ ...identity, status: 'ok' }, 'unsupported'), ...readings };
}

const remedies = (vendor: string, readings: object) =>
  diagnoseDevice(gpu(vendor, readings), undefined).flatMap(({ remedy }) => remedy ?? []);

test.each([
  ['NVIDIA', 'GPM needs a Hopper or newer GPU, and driver 520 or later.'],
  ['Intel', "GPM metrics are NVIDIA's."],
  ['Unheard-of', 'not supported.'],
])('a GPU of vendor %s says why it has no SM figures', (vendor, cause) => {
  expect(whyNoGpm('unsupported', { device: gpu(vendor) })).toBe(`No SM figures: ${cause}`);
});

test.each([
  ['NVIDIA', /stop .*gpmtop serve.* then sudo nvidia-smi --gpu-reset -i 3$/],
  ['Intel', /stop .*gpmtop.* reset the GPU$/],
  ['Unheard-of', /stop .*gpmtop.* reset the GPU$/],
])('a reset for vendor %s comes after stopping what blocks it', (vendor, advice) => {
  for (const fault of [{ status: 'lost' }, { rowRemapPending: true }]) {
    expect(remedies(vendor, fault)).toEqual([expect.stringMatching(advice)]);
  }
});

test.each([
  [{ rowRemapFailed: true, recoveryAction: 1 }, /^replace the card/],
  [{ pageRetirementPending: true }, /^stop its jobs.*--gpu-reset/],
  [{ recoveryAction: 1 }, /^stop its jobs.*--gpu-reset/],
  [{ recoveryAction: 2 }, /^reboot/],
  [{ recoveryAction: 3 }, /^stop all peer-to-peer.*again$/],
  [{ recoveryAction: 5 }, /^recover the IMEX domain/],
  [{ recoveryAction: 4 }, /^stop all peer-to-peer.*gpmtop serve.*--gpu-reset/],
])('every fault of an NVIDIA card with %j gets the remedy that it needs', (state, advice) => {
  const all = new Set(remedies('NVIDIA', { rowRemapPending: true, ...state }));
  expect([...all]).toEqual([expect.stringMatching(advice)]);
});
