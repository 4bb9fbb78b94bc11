import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/gpmtop.ts';

function runPython(script: string, marks: string | undefined, cwd = scratchFolder()) {
  const PYTHONPATH = resolve(import.meta.dirname, '../../python');
  return execFileSync('python3', ['-B', '-c', `import os, gpmtop\n${script}`], {
    cwd,
    env: { ...process.env, PYTHONPATH, GPMTOP_MARKS: marks },
    encoding: 'utf8',
    timeout: 60_000,
  });
}

function collectMarks(script: string) {
  const path = join(scratchFolder(), 'marks');
  runPython(script, path);
  const lines = readFileSync(path, 'utf8').split('\n');
  expect(lines.pop()).toBe('');
  return lines.map((line) => line.split('\t'));
}

test('a mark is one line, of the time and the name, whatever the name holds', () => {
  const beforeS = Date.now() / 1000;
  const marks = collectMarks(
    String.raw`for name in ["eval", "a\tb\r\nc", 7, "é\udc80", "", "x" * 9999]: gpmtop.mark(name)`,
  );
  expect(marks.map(([, ...rest]) => rest)).toEqual(
    ['eval', 'a b c', '7', 'é?', 'x'.repeat(200)].map((name) => [name]),
  );
  expect(marks[0][0]).toMatch(/^\d+\.\d+$/);
  expect(Number(marks[0][0])).toBeGreaterThan(beforeS - 0.001);
  expect(Number(marks[0][0])).toBeLessThan(Date.now() / 1000 + 0.001);
});

test('no mark is lost, torn or repeated across forks and threads', () => {
  const marks = collectMarks(`import threading
gpmtop.mark("before")
me = f"{os.fork() > 0}{os.fork() > 0}"
def work(thread):
    for n in range(1000): gpmtop.mark(f"{me} {thread} {n}")
threads = [threading.Thread(target=work, args=[n]) for n in range(2)]
for each in threads: each.start()
for each in threads: each.join()`);
  expect(marks).toHaveLength(8001);
  expect(new Set(marks.map(([, name]) => name)).size).toBe(8001);
  expect(marks.filter((fields) => fields.length !== 2)).toEqual([]);
});

test.each([
  ['outside a run', undefined],
  ['after the run has removed its folder', 'gone/marks'],
  ['on a full disk', '/dev/full'],
])('a mark does nothing %s', (_, marks) => {
  const folder = scratchFolder();
  expect(runPython('print(gpmtop.mark("eval"))', marks, folder)).toBe('None\n');
  expect(readdirSync(folder)).toEqual([]);
});

test('a mark waits for no pipe, whether it has no reader or is full', () => {
  const script = `os.mkfifo("marks")
gpmtop.mark("unread")
reader = os.open("marks", os.O_RDONLY | os.O_NONBLOCK)
for _ in range(20000): gpmtop.mark("step")
print(os.read(reader, 1 << 20).decode(), end="")`;
  const lines = runPython(script, 'marks').split('\n').slice(0, -1);
  expect(lines.length).toBeGreaterThan(100);
  expect(lines.filter((line) => !/^[\d.]+\tstep$/.test(line))).toEqual([]);
});

test('a job and its forks name the process whose children may attach', () => {
  const script = `import ctypes, types
def prctl(option, pid): print(hex(option), pid.value, flush=True)
ctypes.CDLL = lambda _: types.SimpleNamespace(prctl=prctl)
os.environ["GPMTOP_PTRACER"] = "4242"
import _gpmtop_ptracer
if os.fork(): os.wait()`;
  expect(runPython(script, undefined)).toBe('0x59616d61 4242\n'.repeat(2));
});

test('a job starts even where that cannot be done', () => {
  const script = 'os.environ["GPMTOP_PTRACER"] = "x"; import _gpmtop_ptracer; print("on")';
  expect(runPython(script, undefined)).toBe('on\n');
});
