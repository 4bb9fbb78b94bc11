import { constants } from 'node:os';

/** The signals by which a user, a service manager or a closing terminal asks for an end. */
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export const ALL_SIGNALS = Array.from({ length: 64 }, (_, n) => n + 1);
const SIGRTMIN = 34;

export const signalNumbers = (...names: NodeJS.Signals[]) =>
  names.map((name) => constants.signals[name]);

/** The others that are sent to a process from outside, and end it unless it handles them. */
export const FATAL_SIGNALS: NodeJS.Signals[] = [
  ...(['SIGQUIT', 'SIGUSR2', 'SIGALRM', 'SIGVTALRM', 'SIGPROF', 'SIGABRT'] as const),
  ...(['SIGXCPU', 'SIGIO', 'SIGPWR', 'SIGSTKFLT'] as const),
];

/** Every signal that is meant for a job when it is sent to all of the job's processes. */
export const JOB_SIGNALS = [
  ...signalNumbers(...STOP_SIGNALS, ...FATAL_SIGNALS, 'SIGUSR1', 'SIGURG', 'SIGWINCH'),
  ...ALL_SIGNALS.filter((signal) => signal >= SIGRTMIN),
];

/** A mask from before Node reset it, as bin/gpmtop noted it. Bit N - 1 stands for signal N. */
export function readStartMask(name: 'SigIgn' | 'SigBlk'): bigint {
  const digits = new RegExp(`${name}:\\s+(\\w+)`).exec(process.env.GPMTOP_START ?? '')?.[1];
  return BigInt(`0x${digits ?? 0}`);
}

export const hasSignal = (mask: bigint, signal: number) =>
  Boolean((mask >> BigInt(signal - 1)) & 1n);

/** Whether gpmtop was started with it ignored, as `nohup` does with SIGHUP. */
export const isIgnored = (signal: NodeJS.Signals) =>
  hasSignal(readStartMask('SigIgn'), constants.signals[signal]);

/** A reader that has stalled may not hold up the end for longer than this. */
const GRACE_MS = 1000;

/** Calls `stop` on a stop signal, so that the line being written is finished first. */
export function onStopSignal(stop: () => void): void {
  for (const signal of STOP_SIGNALS.filter((each) => !isIgnored(each))) {
    process.once(signal, () => {
      stop();
      setTimeout(() => process.exit(), GRACE_MS).unref();
    });
  }
}
