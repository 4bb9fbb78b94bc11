import { describe, expect, it } from 'vitest';
import { GpuChoice, GpuNumbers } from '../../../src/sources/recording/gpus.ts';
import { parseLine } from '../../../src/sources/recording/parse.ts';
import { describeThrottle } from '../../../src/model/throttle.ts';
import { deviceWith, frameWith } from '../../support/frames.ts';

const frame = (host: string, ...names: string[]) => ({
  ...frameWith(names.map((name, index) => deviceWith({ index, name, uuid: `GPU-${name}` }))),
  host,
});
/** One of a's GPUs falls off the bus, and then comes another host. */
const FRAMES = [frame('a', 'aa', 'ab'), frame('a', 'ab'), frame('b', 'ba', 'bb'), frame('a', 'ab')];

function through(step) {
  const notices: string[] = [];
  const gpus = FRAMES.map((one) => step(one, (message: string) => notices.push(message))).map(
    (one) => one?.devices.map(({ index, name }) => `${index}${name}`).join(' '),
  );
  return { gpus, notices };
}

describe('--gpu in a recording', () => {
  function chosen(...selectors: string[]) {
    const choice = new GpuChoice(selectors);
    const result = through(choice.narrow.bind(choice));
    choice.checkAllFound();
    return result;
  }

  it('follows the GPU that an index named first, and says what it leaves out', () => {
    expect(chosen('1')).toEqual({
      gpus: ['1ab', '0ab', undefined, '0ab'],
      notices: [expect.stringContaining('left out GPU 1 of b')],
    });
    expect(chosen('0').gpus).toEqual(['0aa', undefined, undefined, undefined]);
  });

  it('finds a UUID that comes later, and refuses one that is missing or ambiguous', () => {
    expect(chosen('GPU-bb').gpus).toEqual([undefined, undefined, '1bb', undefined]);
    expect(() => chosen('cc')).toThrow('no GPU "cc"');
    expect(() => chosen('2')).toThrow('choose from 0, 1');
    expect(() => chosen('b')).toThrow('more than one');
  });
});

it('gives each GPU one number of its own, and tells each change once', () => {
  const numbers = new GpuNumbers();
  const { gpus, notices } = through(numbers.apply.bind(numbers));
  expect(gpus).toEqual(['0aa 1ab', '1ab', '2ba 3bb', '1ab']);
  expect(notices.map((notice) => notice.split(',')[0])).toEqual([
    'GPU 0 of a (GPU-ab) is written as GPU 1',
    'GPU 0 of b (GPU-ba) is written as GPU 2',
    'GPU 1 of b (GPU-bb) is written as GPU 3',
  ]);
});

it("reads a later agent's words as unknown", () => {
  const readings = [
    'gpuMemoryBytes',
    'sharedMemoryBytes',
    'smPercent',
    'uid',
    'cpuPercent',
    'hostMemoryBytes',
    'runTimeMs',
    'startTicks',
  ];
  const texts = ['slice', 'user', 'command', 'slurmJob', 'containerId', 'podId'];
  const process = {
    pid: 1,
    types: ['compute', 'neural'],
    ...Object.fromEntries([...readings.map((key) => [key, 1]), ...texts.map((key) => [key, null])]),
  };
  const later = {
    status: 'resetting',
    powerWatts: 'constructor',
    throttleReasons: ['thermal', 'x', 'y'],
  };
  const line = JSON.stringify(frameWith([deviceWith({ ...later, processes: [process] })]));
  const [device] = parseLine({ bytes: Buffer.from(line), end: 'newline' }).frames[0].devices;
  expect(device).toMatchObject({
    status: 'no-access',
    powerWatts: 'unknown',
    processes: [{ types: ['compute', 'other'] }],
  });
  expect(describeThrottle(device.throttleReasons)).toBe('temperature, unknown cause');
});
