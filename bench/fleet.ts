// usage: npm run bench:fleet [-- HOSTS [SECONDS]]
// What the overview costs its own machine. The hosts are simulated, and ssh's cost is not counted.
import { execFileSync } from 'node:child_process';
import { createWriteStream } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame } from '../src/model/frame.ts';
import { mapReading } from '../src/model/reading.ts';
import { readProcFile } from '../src/os/proc.ts';
import { statusLine } from '../src/sources/remote/protocol.ts';
import { RemoteHost } from '../src/sources/remote/remote-host.ts';
import { LEAN_INTERVAL_MS } from '../src/sources/source.ts';
import compile from '../test/support/compile.ts';
import { fakeDriver } from '../test/support/driver.ts';
import { scratchFolder } from '../test/support/gpmtop.ts';
import { fakeHosts, gpmtopOn, withSsh } from '../test/support/hosts.ts';
import { runInTerminal } from '../test/support/terminal.ts';
import { cpuMs } from './cost/usage.ts';

const [HOSTS = 128, SECONDS = 120] = process.argv.slice(2).map(Number);
const SETTLING_S = 10;
const FRAMES = 7;
const HOSTS_A_JOB = 4;

/** What a real agent sends of eight busy GPUs, each with a process. */
async function leanFrames(): Promise<Frame[]> {
  compile();
  const gpus = Array.from({ length: 8 }, (_, index) => ({
    trace: 'h100',
    offsetMs: 28_000 + 1013 * index,
    processes: [{ pid: process.pid, sm: 90 }],
  }));
  const { PATH } = process.env;
  Object.assign(process.env, fakeHosts({ model: gpmtopOn(fakeDriver({ gpus })) }));
  const host = new RemoteHost('model', { program: 'gpmtop', intervalMs: 1000, keepsTrying: false });
  host.setDetail(false);
  const frames: Frame[] = [];
  for await (const event of host.events()) {
    if ('frame' in event && event.frame.durationMs > 2500) frames.push(event.frame);
    if (frames.length === FRAMES) break;
  }
  Object.assign(process.env, { PATH });
  return frames;
}

/** Sends those frames round and round, as a host of some job. */
async function play(frames: Frame[], pipe: string, place: number): Promise<never> {
  // To open it for writing alone would wait for the reader.
  const output = createWriteStream(pipe, { flags: 'r+' });
  output.write(statusLine());
  await sleep((LEAN_INTERVAL_MS * place) / HOSTS);
  const slurmJob = String(1000 + Math.floor(place / HOSTS_A_JOB));
  for (let sequence = 0; ; sequence++) {
    const frame = frames[(place + sequence) % frames.length];
    const devices = frame?.devices.map((device) => ({
      ...device,
      processes: mapReading(device.processes, (all) => all.map((each) => ({ ...each, slurmJob }))),
    }));
    output.write(`${JSON.stringify({ ...frame, endTimeMs: Date.now(), sequence, devices })}\n`);
    await sleep(LEAN_INTERVAL_MS);
  }
}

const frames = await leanFrames();
const folder = scratchFolder();
const names = Array.from({ length: HOSTS }, (_, n) => `gpu${n + 1}`);
execFileSync('mkfifo', names, { cwd: folder });
const env = withSsh(`while [ "$1" != -- ]; do shift; done; exec cat "${folder}/$2"`);
const command = [resolve(import.meta.dirname, '../bin/gpmtop'), '--host', names.join(',')];
const terminal = await runInTerminal(command, { columns: 160, rows: 50, env });
names.forEach((name, place) => void play(frames, join(folder, name), place));

await terminal.waitFor(`${8 * HOSTS} GPUs`);
await sleep(1000 * SETTLING_S);
const beforeMs = cpuMs([terminal.pid]);
await sleep(1000 * SECONDS);
const percent = (cpuMs([terminal.pid]) - beforeMs) / (10 * SECONDS);
const peakKib = Number(/^VmHWM:\s+(\d+)/m.exec(readProcFile(terminal.pid, 'status') ?? '')?.[1]);
console.log(terminal.text());
await terminal.quit();
console.log(
  `${HOSTS} hosts of 8 GPUs: ${percent.toFixed(1)}% of a core, ${((1024 * peakKib) / 1e6).toFixed(0)} MB at most`,
);
process.exit();
