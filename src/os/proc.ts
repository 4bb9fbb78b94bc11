import { readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** The kernel counts process times in hundredths of a second on x64 and arm64 alike. */
export const MS_PER_TICK = 10;

/** A process may end, or be hidden, between any two reads. */
function ifThere<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function readProcFile(
  pid: number | 'self',
  name: string,
  encoding: BufferEncoding = 'utf8',
): string | undefined {
  return ifThere(() => readFileSync(`/proc/${pid}/${name}`, encoding));
}

export interface Stat {
  name: string;
  /** R runs or is ready to, S sleeps, and D waits for storage. */
  state: string;
  parentPid: number;
  majorFaults: number;
  cpuTicks: number;
  startTicks: number;
  residentPages: number;
}

export function readStat(pid: number, name = 'stat'): Stat | undefined {
  const stat = readProcFile(pid, name);
  if (!stat) return undefined;
  // The name may itself hold spaces and brackets.
  const nameEnd = stat.lastIndexOf(')');
  const fields = stat.slice(nameEnd + 2).split(' ', 22);
  /** By its number in proc(5). */
  const field = (number: number) => Number(fields[number - 3]);
  return {
    name: stat.slice(stat.indexOf('(') + 1, nameEnd),
    state: fields[0] ?? '',
    parentPid: field(4),
    majorFaults: field(12),
    cpuTicks: field(14) + field(15),
    startTicks: field(22),
    residentPages: field(24),
  };
}

/** The processes of /proc, or with a PID its threads. */
export const listPids = (pid?: number): number[] =>
  (ifThere(() => readdirSync(pid ? `/proc/${pid}/task` : '/proc')) ?? [])
    .map(Number)
    .filter(Boolean);

/** The numbers of the cores that a process may run on. */
export function readAllowedCores(pid: number): number[] {
  const list = /^Cpus_allowed_list:\s+(\S+)/m.exec(readProcFile(pid, 'status') ?? '')?.[1];
  return (list?.split(',') ?? []).flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, n) => first + n);
  });
}

/** The value on the line `name value` or `name: value`. */
export function findCounter(text: string | undefined, name: string): number | undefined {
  const value = new RegExp(`^${name}:?\\s+(\\d+)`, 'm').exec(text ?? '')?.[1];
  return value === undefined ? undefined : Number(value);
}

/** Whether our process group has its terminal, another one has, or there is none. */
export function readTerminalRole(): 'foreground' | 'background' | 'none' {
  const stat = readProcFile('self', 'stat') ?? '';
  const [, , group, , , terminalGroup = '-1'] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (terminalGroup === '-1') return 'none';
  return terminalGroup === group ? 'foreground' : 'background';
}

/** The real user id. Undefined for the id of a thread, which /proc also answers to. */
export function readUid(pid: number): number | undefined {
  const [, threadGroup, uid] =
    /^Tgid:\s+(\d+)$.*^Uid:\s+(\d+)/ms.exec(readProcFile(pid, 'status') ?? '') ?? [];
  return Number(threadGroup) === pid ? Number(uid) : undefined;
}

export function readArguments(pid: number): string[] {
  return readProcFile(pid, 'cmdline')?.split('\0') ?? [];
}

/** The paths that a process has open, where we may look. */
export function readOpenFiles(pid: number | 'self'): string[] | undefined {
  return ifThere(() => readdirSync(`/proc/${pid}/fd`))?.flatMap(
    (fd) => ifThere(() => readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? [],
  );
}

/** Whether PIDs here are the machine's own. The kernel gives its first namespace a fixed number. */
export function isInHostPidNamespace(): boolean {
  return ifThere(() => readlinkSync('/proc/self/ns/pid')) === 'pid:[4026531836]';
}

export const readSystemFile = (name: string) =>
  ifThere(() => readFileSync(`/proc/${name}`, 'latin1'));

/** Waiting for a disk is not being busy. */
function parseCpuTicks(line: string) {
  // The two fields after these count guests, which are in the first two already.
  const ticks = line.split(/ +/, 9).slice(1).map(Number);
  const [, , , idle = 0, waiting = 0] = ticks;
  const all = ticks.reduce((sum, each) => sum + each, 0);
  return { all, busy: all - idle - waiting };
}

/** The time of all CPUs since boot. */
export function readCpuTicks(text = readSystemFile('stat')) {
  const line = /^cpu +(\d+ ){7}\d+/.exec(text ?? '')?.[0];
  return line === undefined ? undefined : parseCpuTicks(line);
}

/** Likewise for each core that is online, by its number. */
export function readCoreTicks(text = readSystemFile('stat') ?? '') {
  return new Map(
    [...text.matchAll(/^cpu(\d+) .*/gm)].map(([line, core]) => [Number(core), parseCpuTicks(line)]),
  );
}

/** As `free` counts it: what cannot be had for a new program is used. */
export function readMemoryBytes(text = readSystemFile('meminfo')) {
  const [, total, available] = /^MemTotal: +(\d+).*^MemAvailable: +(\d+)/ms.exec(text ?? '') ?? [];
  if (!total) return undefined;
  const used = Math.max(0, Number(total) - Number(available));
  return { total: 1024 * Number(total), used: 1024 * used };
}
