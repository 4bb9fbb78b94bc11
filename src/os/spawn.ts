// Node's own spawn takes only UTF-8, resets every signal, and cannot name a real-time one.
import { constants } from 'node:os';
import koffi from 'koffi';
import { ignoreSignal } from './libc.ts';
import { ALL_SIGNALS, hasSignal } from './signals.ts';

const self = koffi.load(null);
const c = (declaration: string) => self.func(declaration) as (...values: unknown[]) => number;

const posixSpawnp = c('int posix_spawnp(void *, void *, void *, void *, void *, void *)');
const initAttributes = c('int posix_spawnattr_init(void *)');
const setFlags = c('int posix_spawnattr_setflags(void *, short)');
const setMask = c('int posix_spawnattr_setsigmask(void *, void *)');
const setDefaults = c('int posix_spawnattr_setsigdefault(void *, void *)');
const sigaction = c('int sigaction(int, void *, void *)');
const getrlimit = c('int getrlimit(int, void *)');
const setrlimit = c('int setrlimit(int, void *)');
const fcntl = c('int fcntl(int, int, long)');
const waitpid = c('int waitpid(int, void *, int)');
const calloc = c('void *calloc(size_t, size_t)');
const memcpy = c('void *memcpy(void *, void *, size_t)');
const defaultLoop = c('void *uv_default_loop()');
const initWatcher = c('int uv_signal_init(void *, void *)');
const startWatcher = c('int uv_signal_start(void *, void *, int)');
const OnSignal = koffi.pointer(koffi.proto('void OnSignal(void *, int)'));

const [F_SETFD, F_GETFL, F_SETFL, FD_CLOEXEC] = [2, 3, 4, 1];
const [WNOHANG, RLIMIT_NOFILE] = [1, 7];
const SET_DEFAULTS_AND_MASK = 0x04 | 0x08;
/** Room for any of the structs that only C looks into. */
const OPAQUE_BYTES = 512;
const O_NONBLOCK = 0o4000;

/** What a new process inherits. Strings are bytes, one to a character. */
export interface Inheritance {
  env: string[];
  descriptors: { fd: number; isBlocking: boolean }[];
  /** Bit N - 1 stands for signal N. */
  ignoredSignals: bigint;
  blockedSignals: bigint;
  openFilesLimit: bigint | undefined;
}

const bytesOf = (text: string) => Buffer.from(`${text}\0`, 'latin1');
const toSigset = (mask: bigint) => BigUint64Array.of(mask, ...Array<bigint>(15).fill(0n));

/** A `char **`. It is made once in a run, and never freed. */
function toVector(texts: readonly string[]): BigUint64Array {
  const copy = (bytes: Buffer) => memcpy(calloc(1, bytes.length), bytes, bytes.length);
  return BigUint64Array.from([...texts.map((text) => koffi.address(copy(bytesOf(text)))), 0n]);
}

/** Takes on what a child can only inherit. Returns the steps that undo it. */
function assume({ descriptors, ignoredSignals, openFilesLimit }: Inheritance): (() => void)[] {
  const undo = [];
  for (const fd of [0, 1, 2]) fcntl(fd, F_SETFD, FD_CLOEXEC);
  for (const { fd, isBlocking } of descriptors) {
    // Node's streams make a pipe non-blocking for all who share it.
    if (fd <= 2)
      fcntl(fd, F_SETFL, (fcntl(fd, F_GETFL, 0) & ~O_NONBLOCK) | (isBlocking ? 0 : O_NONBLOCK));
    fcntl(fd, F_SETFD, 0);
    undo.push(() => fcntl(fd, F_SETFD, FD_CLOEXEC));
  }
  for (const signal of ALL_SIGNALS) {
    // While SIGCHLD is ignored, the kernel discards a child's status.
    if (!hasSignal(ignoredSignals, signal) || signal === constants.signals.SIGCHLD) continue;
    const ours = Buffer.alloc(OPAQUE_BYTES);
    sigaction(signal, null, ours);
    ignoreSignal(signal);
    undo.push(() => sigaction(signal, ours, null));
  }
  if (openFilesLimit !== undefined) {
    const ours = new BigUint64Array(2);
    getrlimit(RLIMIT_NOFILE, ours);
    setrlimit(RLIMIT_NOFILE, ours.with(0, openFilesLimit));
    undo.push(() => setrlimit(RLIMIT_NOFILE, ours));
  }
  return undo;
}

/** Starts a program from the PATH. Its words are bytes, one to a character. */
export function spawnExactly(
  argv: readonly string[],
  inheritance: Inheritance,
): { pid: number; errno: number } {
  const attributes = Buffer.alloc(OPAQUE_BYTES);
  initAttributes(attributes);
  setFlags(attributes, SET_DEFAULTS_AND_MASK);
  setMask(attributes, toSigset(inheritance.blockedSignals));
  setDefaults(attributes, toSigset(~inheritance.ignoredSignals));
  const pid = Buffer.alloc(4);
  const vectors = [toVector(argv), toVector(inheritance.env)];
  const undo = assume(inheritance);
  const errno = posixSpawnp(pid, bytesOf(argv[0] ?? ''), null, attributes, ...vectors);
  for (const step of undo) step();
  return { pid: pid.readInt32LE(), errno };
}

/** How a child ended, with 0 for no signal. Undefined while it lives. */
export function reap(pid: number): { code: number; signal: number } | undefined {
  const status = Buffer.alloc(4);
  if (waitpid(pid, status, WNOHANG) !== pid) return undefined;
  return { code: status.readUInt8(1), signal: status.readUInt8(0) & 0x7f };
}

/** As `process.on`, but by number. */
export function onSignals(signals: readonly number[], listener: (signal: number) => void): void {
  const callback = koffi.register((_: unknown, signal: number) => {
    listener(signal);
  }, OnSignal);
  for (const signal of signals) {
    const watcher = calloc(1, OPAQUE_BYTES);
    initWatcher(defaultLoop(), watcher);
    startWatcher(watcher, callback, signal);
  }
}
