import { describe, expect, it } from 'vitest';
import { parseDuration, parsePastTime } from '../../../src/base/parse.ts';
import { parseCommandLine } from '../../../src/cli/parse.ts';

function parse(line: string) {
  const { command, flags, operands } = parseCommandLine(line.split(' '));
  return [command.name, flags, operands.join(' ')];
}

describe('a command line as people type it', () => {
  it.each([
    ['log --interval 0.5s --duration 5m', 'log', { interval: 500, duration: 300 }, ''],
    ['log --interval 500 --duration 1.5', 'log', { interval: 500, duration: 1.5 }, ''],
    ['log --interval=1.1s --duration=500ms', 'log', { interval: 1100, duration: 0.5 }, ''],
    ['--gpu 0-2,5 --gpu 7-7', '', { gpu: ['0', '1', '2', '5', '7'] }, ''],
    ['--gpu 12345678-1234', '', { gpu: ['12345678-1234'] }, ''],
    ['help', '', { help: true }, ''],
    ['help run', 'run', { help: true }, ''],
    ['run ls -l --help', 'run', {}, 'ls -l --help'],
    ['run --gpu 0 python a.py --gpu 1', 'run', { gpu: ['0'] }, 'python a.py --gpu 1'],
    ['-o run run --visible true -- x', 'run', { output: 'run', visible: true }, 'true -- x'],
    ['run -- help -- -x', 'run', {}, 'help -- -x'],
    ['replay - -o -', 'replay', { output: '-' }, '-'],
    ['replay -o - -', 'replay', { output: '-' }, '-'],
  ])('takes `%s`', (line, ...expected) => {
    expect(parse(line)).toEqual(expected);
  });

  it.each([
    ['log --interval 0.5', /milliseconds from 200 .* 0\.5s/],
    ['log --interval 2h', /to 3600000/],
    ['--gpu 3-0', /give 0-3/],
    ['record --keep 6m', /1h or more/],
    ['record --max-size 1000', /with its unit/],
    ['help lgo', /unknown command "lgo"/],
    ['run --bogus ls', /unknown flag --bogus/],
    ['run --gpu 0', /usage: gpmtop run/],
  ])('refuses `%s`', (line, message) => {
    expect(() => parse(line)).toThrow(message);
  });
});

it('reads a duration, and guesses at none', () => {
  const good = ['1h30m', '1h 30min', ' 90 Minutes ', '1.5H', '.0625d', '5400s', '5400000ms'];
  expect(good.map((text) => parseDuration(text))).toEqual(good.map(() => 5_400_000));
  const bad = ['', 's', '1h30', '1:30', '-5s', '1,5s', '5x', '1e3', 'in 5m', '5m!'];
  expect(bad.filter((text) => parseDuration(text, 1000) !== undefined)).toEqual([]);
  expect([parseDuration('90'), parseDuration('90', 1000)]).toEqual([undefined, 90_000]);
});

it('reads a time in the past, and guesses at none', () => {
  const read = (text: string) => parsePastTime(text, new Date(2026, 2, 10, 9).getTime());
  const eighth = ['2d', '2 days ago', 'now-2days', '-48h', '2026-03-08T09:00', '2026-03-08 09:00'];
  // The clocks of some zones change in those two days.
  for (const text of eighth) expect(new Date(read(text)).getDate(), text).toBe(8);
  expect(['3am', '22:30', 'Yesterday', 'today', 'now'].map(read)).toEqual(
    [[10, 3], [9, 22, 30], [9], [10], [10, 9]].map((at) => new Date(2026, 2, ...at).getTime()),
  );
  expect(['7', '1M', '03/04', '2026-02-30', 'soon'].filter(read)).toEqual([]);
});
