import { expect, it } from 'vitest';
import { STATUS } from '../../../src/nvml/constants.ts';
import { fillArray } from '../../../src/nvml/processes.ts';

it('keeps up with a list that grows between calls', () => {
  const lengths = [100, 1000, 5000, 5001];
  const result = fillArray((count) => {
    const [room, length] = [count.readUInt32LE(), lengths.shift()];
    count.writeUInt32LE(length);
    return length > room ? STATUS.NVML_ERROR_INSUFFICIENT_SIZE : STATUS.NVML_SUCCESS;
  });
  expect(result).toMatchObject({ status: STATUS.NVML_SUCCESS, count: 5001 });
});

it('gives up on a driver that asks for an absurd amount of room', () => {
  const { status } = fillArray((count) => {
    count.writeUInt32LE(0xffffffff);
    return STATUS.NVML_ERROR_INSUFFICIENT_SIZE;
  });
  expect(status).toBe(STATUS.NVML_ERROR_INSUFFICIENT_SIZE);
});
