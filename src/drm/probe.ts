import type { DriverDevice, Extras, Probe, Sleeper } from '../model/driver.ts';
import { ClockTrail } from '../model/clock-trail.ts';
import { unknownDevice } from '../model/frame.ts';
import { valueOf, type Reason } from '../model/reading.ts';
import { textOf } from '../os/sysfs.ts';
import { Amdgpu } from './amdgpu.ts';
import { cardAt, listCards, nameOf, nodesOf, uuidOf, type Card } from './cards.ts';
import { detailsOf, sliceFacts } from './details.ts';
import { sum } from './files.ts';
import { Intel } from './intel.ts';
import type { Machine } from './machine.ts';
import { Processes } from './processes.ts';
import type { Reader } from './reader.ts';
import { sliceIdOf, sliceOf, type Place } from './rocm.ts';

/** Each step is a question to the firmware, and there are no counters to catch. */
const STEP_MS = 250;

/** One AMD or Intel GPU, which keeps its index if it goes and comes back. */
export class DrmProbe implements Probe {
  readonly #machine: Machine;
  readonly #identity;
  #card: Card;
  #isLost = false;
  #open: { reader: Reader; processes: Processes } | undefined;
  readonly #trail = new ClockTrail();
  #nowMs = 0;

  constructor(card: Card, index: number, machine: Machine) {
    const { vendor, pciBusId } = card;
    this.#card = card;
    this.#machine = machine;
    this.#identity = { index, vendor, name: nameOf(card), uuid: uuidOf(card), pciBusId };
  }

  get sleeper(): Sleeper {
    const card = this.#card;
    return {
      folder: card.device,
      isKeptAwakeByJobs: card.vendor === 'AMD',
      unread: ({ details }) => {
        const device = this.#blank('not-collected');
        return details ? { ...device, details: detailsOf(card, device) } : device;
      },
    };
  }

  step(nowMs: number, endsWindow: boolean): number {
    this.#nowMs = nowMs;
    const isThere = (!endsWindow || this.#isWhereItWas()) && !this.#isLost;
    const smClockMhz = isThere ? valueOf(this.#opened().reader.step()) : undefined;
    // A clock of 0 is one that is stopped between two pieces of work.
    this.#trail.follow(nowMs, smClockMhz === 0 ? undefined : smClockMhz, endsWindow);
    return STEP_MS;
  }

  read(extras: Extras): DriverDevice {
    if (this.#isLost) return unknownDevice({ ...this.#identity, status: 'lost' }, 'lost');
    if (!this.#open) return this.#blank('not-collected');

    const { reader } = this.#open;
    const device = {
      ...this.#blank('unsupported'),
      clockPoints: this.#trail.window.clockPoints,
      // A counter is timed when it is read, since the cards before this one may have been slow.
      ...reader.read(performance.now(), extras),
      ...this.#readUsers(this.#open, extras),
    };
    if (!extras.details) return device;
    return {
      ...device,
      slices: device.slices.map((slice) => ({ ...slice, facts: sliceFacts(slice) })),
      details: detailsOf(this.#card, device, reader),
    };
  }

  restart(): void {
    this.#open = undefined;
  }

  #blank(reason: Reason): DriverDevice {
    return { ...unknownDevice({ ...this.#identity, status: 'ok' }, reason), gpm: 'other-vendor' };
  }

  #opened() {
    if (this.#open) return this.#open;
    const card = this.#card;
    const reader = card.driver === 'amdgpu' ? new Amdgpu(card) : new Intel(card);
    return (this.#open = { reader, processes: new Processes(card.pciBusId, reader.isIntegrated) });
  }

  /** A card that comes back has new folders, and is read once its new state of sleep is known. */
  #isWhereItWas(): boolean {
    const isThis = (card: Card | undefined) => card?.pciBusId === this.#card.pciBusId;
    if (!this.#isLost && isThis(cardAt(this.#card.folder))) return true;
    const card = listCards().find(isThis);
    [this.#card, this.#isLost] = [card ?? this.#card, !card];
    this.restart();
    return false;
  }

  /** Its partitions, and the processes on them or on the whole card. */
  #readUsers(
    { reader, processes }: { reader: Reader; processes: Processes },
    { onlyMetrics }: Extras,
  ): Partial<DriverDevice> {
    const { name, pciBusId } = this.#identity;
    const survey = this.#machine.survey(this.#nowMs, !onlyMetrics);
    const kfdNodes = survey.kfdNodes.filter((node) => node.pciBusId === pciBusId);
    const mode = textOf(`${this.#card.device}/current_compute_partition`);
    const partitions = kfdNodes.length > 1 || /^[DTQC]PX$/.test(mode ?? '') ? kfdNodes : [];
    const metrics = reader instanceof Amdgpu ? reader.metrics : undefined;
    const shape = {
      slices: partitions.map((node) =>
        sliceOf(node, { name, mode: mode ?? 'partition', metrics }, survey.rocmPids),
      ),
      ...(kfdNodes.length > 0 && { smCount: sum(kfdNodes.map((node) => node.computeUnits)) }),
    };
    if (onlyMetrics) return { ...shape, processes: 'not-collected' };

    const places: Place[] =
      partitions.length > 0
        ? partitions.map((kfd) => ({ slice: sliceIdOf(kfd), nodes: [kfd.renderNode], kfd }))
        : [{ slice: null, nodes: nodesOf(this.#card), kfd: kfdNodes[0] }];
    const listed = processes.list(performance.now(), places, survey.openings, survey.rocmPids);
    const mayHideAll = listed.length === 0 && survey.isPartial && kfdNodes.length === 0;
    return { ...shape, processes: mayHideAll ? 'needs-root' : listed };
  }
}
