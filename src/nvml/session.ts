import { once } from './cache.ts';
import { readKernelLog } from './kernel-log.ts';
import type { SwitchedLinks } from './links.ts';
import type { Nvml } from './nvml.ts';

/** Starting again costs every healthy GPU its older samples, so it is tried less and less often. */
const WAIT_MS = { first: 20_000, max: 600_000 };

interface Member {
  readonly uuid: string | null;
  /** Gives up the handle and the samples, which do not outlive the library's start. */
  release(): void;
}

/** NVML as its probes share it. A sick GPU's handle can stay bad until it is initialised again. */
export class Session {
  readonly nvml: Nvml;
  readonly driverVersion: string | null;
  readonly deviceCount: number;
  readonly kernelLog = once(readKernelLog);
  readonly members: Member[] = [];
  readonly switchedLinks: SwitchedLinks = new Map();
  readonly #resting = new Set<Member>();
  #isWanted = false;
  #isBetweenWindows = false;
  #notBeforeMs = 0;
  #waitMs = WAIT_MS.first;

  constructor(nvml: Nvml, driverVersion: string | null, deviceCount: number) {
    this.nvml = nvml;
    this.driverVersion = driverVersion;
    this.deviceCount = deviceCount;
  }

  askToStartAgain(): void {
    this.#isWanted = true;
  }

  noteWindowEnd(): void {
    this.#isBetweenWindows = true;
  }

  /** Once every member does without NVML, it is shut down until one of them steps. */
  doWithout(member: Member): void {
    if (this.#resting.add(member).size === this.members.length) this.#shutDown();
  }

  /** Starts again only as a window begins, so that the healthy GPUs have figures for it. */
  beforeStep(nowMs: number, member: Member): void {
    if (this.#resting.size === this.members.length) this.nvml.call('nvmlInit_v2');
    this.#resting.delete(member);
    const isDue = this.#isWanted && this.#isBetweenWindows && nowMs >= this.#notBeforeMs;
    if (this.#isBetweenWindows) this.#isWanted = false;
    this.#isBetweenWindows = false;
    if (!isDue) return;
    this.#shutDown();
    const hasFailed = this.nvml.call('nvmlInit_v2') !== 0;
    // After a failure no GPU has figures to lose.
    this.#waitMs = hasFailed ? WAIT_MS.first : Math.min(2 * this.#waitMs, WAIT_MS.max);
    this.#notBeforeMs = nowMs + this.#waitMs / 2;
  }

  #shutDown(): void {
    for (const member of this.members) member.release();
    this.nvml.call('nvmlShutdown');
  }
}
