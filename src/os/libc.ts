import { constants } from 'node:os';
import koffi from 'koffi';
import { JOB_SIGNALS } from './signals.ts';

const libc = koffi.load(null);
const PR_SET_PDEATHSIG = 1;

/** Some arm64 kernels use 64 KiB pages. */
export const PAGE_BYTES = libc.func('int getpagesize()')() as number;

const setHandler = libc.func('intptr_t signal(int, intptr_t)');
const [SIG_DFL, SIG_IGN] = [0, 1];

export const ignoreSignal = (signal: number) => void setHandler(signal, SIG_IGN);
export const restoreDefault = (signal: NodeJS.Signals) =>
  void setHandler(constants.signals[signal], SIG_DFL);

/**
 * Makes this process live exactly as long as its parent. The kernel kills it then, even inside a
 * call that hangs, and a scheduler that signals every process of a job does not end it sooner.
 */
export function followParent(): void {
  libc.func('int prctl(int, unsigned long)')(PR_SET_PDEATHSIG, constants.signals.SIGKILL);
  JOB_SIGNALS.forEach(ignoreSignal);
}

const [LOCK_EX, LOCK_NB] = [2, 4];

/** Locks a file until it is closed. Some network file systems have no locks. */
export function tryLock(fd: number): 'locked' | 'busy' | 'unsupported' {
  if (libc.func('int flock(int, int)')(fd, LOCK_EX | LOCK_NB) === 0) return 'locked';
  return koffi.errno() === constants.errno.EAGAIN ? 'busy' : 'unsupported';
}

const PUNCH_HOLE_KEEP_SIZE = 2 | 1;

/** Frees the space of a file's first bytes, where its file system can. Offsets stay as they are. */
export const discardHead = (fd: number, bytes: number) =>
  void libc.func('int fallocate(int, int, long, long)')(fd, PUNCH_HOLE_KEEP_SIZE, 0, bytes);

const SEEK_END = 2;

export const seekToEnd = (fd: number) =>
  void libc.func('long lseek(int, long, int)')(fd, 0, SEEK_END);

const clockGettime = libc.func('int clock_gettime(int, void *)');
const CLOCK_BOOTTIME = 7;
const timespec = new BigInt64Array(2);

/** The clock of processes' start times. /proc/uptime is not: lxcfs makes it the container's. */
export function sinceBootMs(): number {
  clockGettime(CLOCK_BOOTTIME, timespec);
  return Number(timespec[0]) * 1000 + Number(timespec[1]) / 1e6;
}

const poll = libc.func('int poll(void *, unsigned long, int)');
const POLLIN = 1;
/** A `struct pollfd` for descriptor 0. */
const stdinReadable = Int16Array.of(0, 0, POLLIN, 0);

/** Blocks the whole process for so long, unless input or a signal comes. Says if the time ran out. */
export function sleepUnlessDisturbed(durationMs: number): boolean {
  return poll(stdinReadable, 1, Math.max(0, Math.ceil(durationMs))) === 0;
}
