import { release } from 'node:os';
import { MissingLibraryError } from '../base/errors.ts';
import { MIB } from '../base/units.ts';
import type { CollectOptions, DriverDevice, Probe, RuntimePm, Source } from '../model/driver.ts';
import { fact, unknownDevice, type Details, type Fact, type Slice } from '../model/frame.ts';
import { ClockTrail } from '../model/points.ts';
import { valueOf, type Reason } from '../model/reading.ts';
import { readText, sysfs } from '../os/sysfs.ts';
import { Amdgpu } from './amdgpu.ts';
import {
  cardAt,
  hasRadeonDriver,
  listCards,
  listNodes,
  readName,
  readUuid,
  type DrmCard,
  type Reader,
} from './cards.ts';
import { sum } from './files.ts';
import { Intel } from './intel.ts';
import { Processes, type Opening } from './processes.ts';
import { findSlice, listKfdNodes, rocmPids, toSliceId, type KfdNode, type Place } from './rocm.ts';
import { ClientScan, findNode } from './scan.ts';

/** A driver that came with the kernel has no version of its own. */
export const readDriverVersion = ({ driver }: DrmCard) =>
  readText(sysfs(`module/${driver}/version`)) ?? release();

const mib = (bytes: number) => (bytes / MIB).toFixed(1);

export const sliceFacts = ({ profile, uuid, smCount, memory }: Slice): Fact[] => [
  { label: 'Partition', value: profile },
  { label: 'UUID', value: uuid },
  fact('Compute Units', smCount),
  fact('Total Memory(MB)', memory.totalBytes, mib),
];

/** What `details` and `doctor` show of a GPU. One that sleeps has no reader. */
function readDetails(card: DrmCard, device: DriverDevice, reader?: Reader): Details {
  const driverVersion = readDriverVersion(card);
  const summary = device.smCount === undefined ? [] : [fact('Compute Units', device.smCount)];
  return {
    library: sysfs('class/drm'),
    driverVersion,
    apiVersion: 'sysfs',
    gpmStreaming: 'other-vendor',
    migEnabled: 'other-vendor',
    summary,
    facts: [
      { label: 'Name', value: device.name },
      { label: 'Vendor', value: card.vendor },
      { label: 'UUID', value: device.uuid },
      { label: 'PCI Bus', value: card.pciBusId },
      { label: 'PCI ID', value: card.pciId },
      { label: 'Kernel Driver', value: card.driver },
      { label: 'Driver Version', value: driverVersion },
      ...(reader ? [fact('Integrated', reader.isIntegrated, (is) => (is ? 'yes' : 'no'))] : []),
      ...summary,
      fact('Max Core Frequency(MHz)', device.maxSmClockMhz),
      fact('Power Limit(W)', device.powerLimitWatts),
      ...(reader?.facts() ?? []),
    ],
  };
}

/** Cards read within this much of each other are in one window. */
const SAME_WINDOW_MS = 50;
/** An admin may partition a card anew. */
const TOPOLOGY_EVERY_MS = 10_000;

interface Snapshot {
  kfdNodes: KfdNode[];
  rocmPids: number[];
  openings: Opening[];
  /** Other users' processes are hidden. */
  isPartial: boolean;
}

/** What all cards share, read once for a window. None of it touches a card. */
export class Machine {
  readonly #scan = new ClientScan();
  #survey: Snapshot = { kfdNodes: [], rocmPids: [], openings: [], isPartial: false };
  #surveyMs = -Infinity;
  #topologyMs = -Infinity;

  snapshot(nowMs: number, wantsProcesses: boolean): Snapshot {
    if (nowMs - this.#surveyMs < SAME_WINDOW_MS) return this.#survey;
    this.#surveyMs = nowMs;
    let { kfdNodes } = this.#survey;
    if (nowMs - this.#topologyMs >= TOPOLOGY_EVERY_MS)
      [kfdNodes, this.#topologyMs] = [listKfdNodes(listCards()), nowMs];

    const pids = rocmPids();
    if (wantsProcesses) this.#scan.advance(nowMs, pids);
    // A descriptor's number may have passed to another card's file, and reading that could wake it.
    const openings = [...this.#scan.found].flatMap(([pid, fds]) =>
      fds.flatMap((fd) => {
        const node = findNode(pid, fd);
        return node ? { pid, fd, node } : [];
      }),
    );
    return (this.#survey = { kfdNodes, rocmPids: pids, openings, isPartial: this.#scan.isPartial });
  }
}

/** Each step is a question to the firmware, and there are no counters to catch. */
const STEP_MS = 250;

/** One AMD or Intel GPU, which keeps its index if it goes and comes back. */
class DrmProbe implements Probe {
  readonly #machine: Machine;
  readonly #identity;
  #card: DrmCard;
  #isLost = false;
  #open: { reader: Reader; processes: Processes } | undefined;
  readonly #trail = new ClockTrail();
  #nowMs = 0;

  constructor(card: DrmCard, index: number, machine: Machine) {
    const { vendor, pciBusId } = card;
    this.#card = card;
    this.#machine = machine;
    this.#identity = { index, vendor, name: readName(card), uuid: readUuid(card), pciBusId };
  }

  get runtimePm(): RuntimePm {
    const card = this.#card;
    return {
      folder: card.device,
      isKeptAwakeByJobs: card.vendor === 'AMD',
      unread: ({ details }) => {
        const device = this.#blank('not-collected');
        return details ? { ...device, details: readDetails(card, device) } : device;
      },
    };
  }

  step(nowMs: number, endsWindow: boolean): number {
    this.#nowMs = nowMs;
    const isThere = (!endsWindow || this.#isWhereItWas()) && !this.#isLost;
    const smClockMhz = isThere ? valueOf(this.#opened().reader.step()) : undefined;
    // A clock of 0 is one that is stopped between two pieces of work.
    this.#trail.update(nowMs, smClockMhz === 0 ? undefined : smClockMhz, endsWindow);
    return STEP_MS;
  }

  read(collect: CollectOptions): DriverDevice {
    if (this.#isLost) return unknownDevice({ ...this.#identity, status: 'lost' }, 'lost');
    if (!this.#open) return this.#blank('not-collected');

    const { reader } = this.#open;
    const device = {
      ...this.#blank('unsupported'),
      clockPoints: this.#trail.window.clockPoints,
      // A counter is timed when it is read, since the cards before this one may have been slow.
      ...reader.read(performance.now(), collect),
      ...this.#readUsers(this.#open, collect),
    };
    if (!collect.details) return device;
    return {
      ...device,
      slices: device.slices.map((slice) => ({ ...slice, facts: sliceFacts(slice) })),
      details: readDetails(this.#card, device, reader),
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
    const isThis = (card: DrmCard | undefined) => card?.pciBusId === this.#card.pciBusId;
    if (!this.#isLost && isThis(cardAt(this.#card.folder))) return true;
    const card = listCards().find(isThis);
    [this.#card, this.#isLost] = [card ?? this.#card, !card];
    this.restart();
    return false;
  }

  /** Its partitions, and the processes on them or on the whole card. */
  #readUsers(
    { reader, processes }: { reader: Reader; processes: Processes },
    { onlyMetrics }: CollectOptions,
  ): Partial<DriverDevice> {
    const { name, pciBusId } = this.#identity;
    const snapshot = this.#machine.snapshot(this.#nowMs, !onlyMetrics);
    const kfdNodes = snapshot.kfdNodes.filter((node) => node.pciBusId === pciBusId);
    const mode = readText(`${this.#card.device}/current_compute_partition`);
    const partitions = kfdNodes.length > 1 || /^[DTQC]PX$/.test(mode ?? '') ? kfdNodes : [];
    const metrics = reader instanceof Amdgpu ? reader.metrics : undefined;
    const shape = {
      slices: partitions.map((node) =>
        findSlice(node, { name, mode: mode ?? 'partition', metrics }, snapshot.rocmPids),
      ),
      ...(kfdNodes.length > 0 && { smCount: sum(kfdNodes.map((node) => node.computeUnits)) }),
    };
    if (onlyMetrics) return { ...shape, processes: 'not-collected' };

    const places: Place[] =
      partitions.length > 0
        ? partitions.map((kfd) => ({ slice: toSliceId(kfd), nodes: [kfd.renderNode], kfd }))
        : [{ slice: null, nodes: listNodes(this.#card), kfd: kfdNodes[0] }];
    const listed = processes.list(performance.now(), places, snapshot.openings, snapshot.rocmPids);
    const mayHideAll = listed.length === 0 && snapshot.isPartial && kfdNodes.length === 0;
    return { ...shape, processes: mayHideAll ? 'needs-root' : listed };
  }
}

/** The cards of amdgpu, i915 and xe. */
export function openSource(): Source {
  const cards = listCards();
  const [first] = cards;
  if (!first && hasRadeonDriver())
    throw new MissingLibraryError(
      'an AMD card uses the old `radeon` driver, which does not report its load. gpmtop needs `amdgpu`, which runs cards from GCN on.',
    );
  if (!first) throw new MissingLibraryError('the kernel lists no AMD or Intel GPU any more.');
  const machine = new Machine();
  return {
    driverVersion: readDriverVersion(cards.find(({ vendor }) => vendor === 'AMD') ?? first),
    cudaVersion: 'other-vendor',
    deviceCount: cards.length,
    driverFiles: /^\/dev\/(dri\/|kfd$)/,
    open: (index) => new DrmProbe(cards[index] ?? first, index, machine),
  };
}
