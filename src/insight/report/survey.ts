import { Failure } from '../../base/errors.ts';
import { clamp, sumOf } from '../../base/numbers.ts';
import { MAX_GPUS, targetsOf, type Device, type Frame } from '../../model/frame.ts';
import { QUANTITIES, type Quantity } from '../../model/quantities.ts';
import { TICK_MS } from '../../timeline/series.ts';
import { fitting } from '../../timeline/tiers.ts';
import { gapBetween, targetKey, Timeline } from '../../timeline/timeline.ts';
import { Ledger } from './ledger.ts';
import { Stretches } from './stretches.ts';
import { Watch } from './watch.ts';

/** Buckets for each series: 4000 with up to 32 GPUs and slices, and fewer with more. */
const bucketsFor = (targets: number) =>
  clamp(128_000 / 2 ** Math.ceil(Math.log2(targets)), 125, 4000);
/** A smaller step of the wall clock is not worth telling. */
const JUMP = { fromMs: 2000, most: 100 };

/** One host's part of a recording. */
export class Host {
  readonly name: string;
  readonly timeline: Timeline;
  /** The Unix time at which its timeline begins. */
  readonly originMs: number;
  readonly watches = new Map<string, Watch>();
  readonly gaps = new Stretches();
  /** The earliest and latest Unix time in it, which need not be its first and last. */
  readonly extent = { fromMs: Infinity, toMs: -Infinity };
  readonly jumps: { atMs: number; byMs: number }[] = [];

  constructor(
    { host, endTimeMs, durationMs }: Frame,
    quantities: readonly Quantity[],
    buckets: number,
  ) {
    this.name = host;
    this.originMs = endTimeMs - durationMs;
    this.timeline = new Timeline({ tiers: fitting(0, buckets), quantities });
  }

  add(given: Frame): void {
    const { timeline } = this;
    const frame = { ...given, devices: given.devices.map((device) => this.#identified(device)) };
    const { frame: before, endMs } = timeline;
    timeline.add(frame);
    this.extent.fromMs = Math.min(this.extent.fromMs, frame.endTimeMs - frame.durationMs);
    this.extent.toMs = Math.max(this.extent.toMs, frame.endTimeMs);
    const gap = before && gapBetween(before, frame) > 0 ? timeline.gaps.at(-1) : undefined;
    if (gap) this.gaps.add(gap);
    const window = { fromMs: gap?.toMs ?? endMs, toMs: timeline.endMs };

    const byMs = before ? frame.endTimeMs - before.endTimeMs - (window.toMs - endMs) : 0;
    if (Math.abs(byMs) >= JUMP.fromMs && this.jumps.length < JUMP.most)
      this.jumps.push({ atMs: window.fromMs, byMs });

    for (const target of frame.devices.flatMap(targetsOf)) {
      const watch = this.watches.get(targetKey(target)) ?? new Watch(target, window.fromMs);
      this.watches.set(targetKey(target), watch);
      watch.take(target, window);
    }
  }

  /** The wall clock where something begins, which is after any jump at that moment. */
  timeFrom(fromMs: number): number {
    return this.timeline.wallTimeAt(fromMs + TICK_MS) - TICK_MS;
  }

  /** A GPU that is lost may no longer say which one it is. */
  #identified(device: Device): Device {
    if (device.uuid !== null || device.status === 'ok') return device;
    const before = this.timeline.frame?.devices.find(({ pciBusId, index }) =>
      pciBusId && device.pciBusId ? pciBusId === device.pciBusId : index === device.index,
    );
    return before ? { ...device, uuid: before.uuid } : device;
  }
}

/** Takes a recording's frames one by one, in memory that does not grow with their number. */
export class Survey {
  readonly hosts = new Map<string, Host>();
  readonly ledger = new Ledger();
  readonly #quantities: readonly Quantity[];
  #buckets = bucketsFor(1);

  /** Of the very many minor quantities, it keeps only those that are chosen. */
  constructor(chosen: readonly Quantity[] = []) {
    this.#quantities = QUANTITIES.filter(
      (each) => !each.isMinor || each.name.endsWith('_BOUND') || chosen.includes(each),
    );
  }

  add(frame: Frame): void {
    if (frame.durationMs === 0 || frame.devices.length === 0) return;
    const known = this.hosts.get(frame.host);
    const fresh = frame.devices
      .flatMap(targetsOf)
      .filter((target) => !known?.watches.has(targetKey(target)));
    if (fresh.length > 0)
      this.#makeRoom(sumOf([...this.hosts.values()], ({ watches }) => watches.size) + fresh.length);
    const host = known ?? new Host(frame, this.#quantities, this.#buckets);
    this.hosts.set(frame.host, host);
    host.add(frame);
    this.ledger.add(frame);
  }

  /** The more GPUs there are, the more coarsely each is kept, so that memory stays within bounds. */
  #makeRoom(targets: number): void {
    if (targets > MAX_GPUS)
      throw new Failure(
        `a report takes at most ${MAX_GPUS} GPUs and slices; choose some with --gpu, --from or --to`,
      );
    if (bucketsFor(targets) >= this.#buckets) return;
    this.#buckets = bucketsFor(targets);
    for (const { timeline } of this.hosts.values())
      timeline.retier(fitting(timeline.endMs, this.#buckets));
  }
}
