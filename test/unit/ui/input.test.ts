import fc from 'fast-check';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { wantsAscii } from '../../../src/ui/terminal/capabilities.ts';
import { inputReader } from '../../../src/ui/terminal/keyboard.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** The inputs in some reads, each a string of bytes, which come this far apart. */
function inputsOf(reads: string[], gapMs = 30) {
  const inputs = [];
  const read = inputReader((input) => inputs.push(input));
  for (const bytes of reads) {
    read(Buffer.from(bytes, 'latin1'));
    vi.advanceTimersByTime(gapMs);
  }
  vi.runAllTimers();
  return inputs;
}

const key = (key: string) => ({ type: 'key', key });
const mouse = (action, button, x, y) => ({ type: 'mouse', action, button, x, y });

const SEQUENCES = [
  ['\x1b[A', [key('up')]],
  ['\x1bOB', [key('down')]],
  ['\x1b[20~', [key('f9')]],
  ['\x1b[[A', [key('f1')]],
  ['\x03', [key('ctrl-c')]],
  ['\x1b[<0;12;5M', [mouse('press', 'left', 11, 4)]],
  ['\x1b[<2;300;1m', [mouse('release', 'right', 299, 0)]],
  ['\x1b[<65;1;1M', [mouse('press', 'wheel-down', 0, 0)]],
  ['\x1b[M xy', [mouse('press', 'left', 87, 88)]],
  ['\x1b[M#\xc3\xa9', [mouse('release', undefined, 162, 136)]],
  ['\x1b[200~q\x03\x1b[A\xc3\xa9\x1b[201~', [{ type: 'paste', text: 'q\x03\x1b[Aé' }]],
  ['\x1b]11;rgb:1/2/3\x07', [{ type: 'background', rgb: [17, 34, 51] }]],
  ['\x1b]11;rgb:ffff/8080/0000\x1b\\', [{ type: 'background', rgb: [255, 128, 0] }]],
  ['\x1b]52;c;xyq\x1b\\', []],
  ['\x1bP>|xterm(390)\x1b\\', []],
  ['\x1b[?2026;2$y', []],
  ['\x1b[1 q', []],
  ['\x1bq', []],
] as const;

it('reads sequences alike, however they are split over reads', () => {
  const sequences = fc.array(fc.constantFrom(...SEQUENCES), { minLength: 1 });
  const property = fc.property(sequences, fc.array(fc.nat(60)), (chosen, places) => {
    const bytes = chosen.map(([bytes]) => bytes).join('');
    const cuts = [0, ...new Set(places.filter((at) => at > 0 && at < bytes.length))];
    const reads = cuts.sort((a, b) => a - b).map((at, n) => bytes.slice(at, cuts[n + 1]));
    expect(inputsOf(reads)).toEqual(chosen.flatMap(([, inputs]) => inputs));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('tells of a lone Esc, and takes no keys from the late rest of a sequence', () => {
  expect(inputsOf(['\x1b', 'q'], 500)).toEqual([key('escape'), key('q')]);
  expect(inputsOf(['\x1b', '[1;2;3m'], 500)).toEqual([key('escape')]);
});

it('still hears keys after a sequence or a paste that never ends', () => {
  expect(inputsOf(['\x1b]0;', '\x03'])).toEqual([key('ctrl-c')]);
  expect(inputsOf(['\x1b[200~x', 'q'], 3000)).toEqual([key('q')]);
});

it('joins a character that is split, and text that trickles in', () => {
  expect(inputsOf(['\xe6', '\xbc\xa2'])).toEqual([key('漢')]);
  expect(inputsOf([...'proxy'], 1)).toEqual([key('p'), { type: 'burst', text: 'roxy' }]);
  expect(inputsOf([...'jjj'], 15)).toEqual([key('j'), key('j'), key('j')]);
});

it.each([
  [{}, false],
  [{ LANG: '' }, false],
  [{ LANG: 'en_US.utf8' }, false],
  [{ LANG: 'C', LC_CTYPE: 'UTF-8' }, false],
  [{ LANG: 'en_US.UTF-8', LC_ALL: 'C' }, true],
  [{ LANG: 'de_DE.ISO-8859-1', LC_ALL: '' }, true],
])('with the locale %j, draws in ASCII: %s', (env, isAscii) => {
  expect(wantsAscii(env)).toBe(isAscii);
});
