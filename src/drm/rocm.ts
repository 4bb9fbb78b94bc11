import { existsSync } from 'node:fs';
import { round } from '../base/numbers.ts';
import { MIB } from '../base/units.ts';
import type { DriverProcess } from '../model/driver.ts';
import type { Slice, SliceId } from '../model/frame.ts';
import { mapReading, valueOf, within, type Reading } from '../model/reading.ts';
import { isInHostPidNamespace, readProcFile } from '../os/proc.ts';
import { listFolder, readText, sysfs } from '../os/sysfs.ts';
import { uuidFrom } from './cards.ts';
import { both, firstKnown, readNumber, sum } from './files.ts';
import type { GpuMetrics } from './gpu-metrics.ts';

// The kernel's side of ROCm, whose files are open to every user.

/** What ROCm calls a device: a whole GPU, or one partition of it. */
export interface KfdNode {
  gpuId: number;
  pciBusId: string;
  partition: number;
  uuid: string | null;
  /** Its file in /dev/dri. */
  renderNode: string;
  dies: number;
  computeUnits: Reading;
  memoryBytes: Reading;
}

const MAX_DIES = 8;

const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');
const propertyIn = (text: string, name: string) =>
  new RegExp(`^${name} (\\d{1,20})$`, 'm').exec(text)?.[1];

/** Undefined for a CPU, and for a node that our cgroup may not use. */
function nodeAt(folder: string): KfdNode | undefined {
  const gpuId = valueOf(readNumber(`${folder}/gpu_id`));
  const properties = readText(`${folder}/properties`) ?? '';
  const number = (name: string) => Number(propertyIn(properties, name));
  const location = number('location_id');
  if (!gpuId || Number.isNaN(location)) return undefined;
  const bank = readText(`${folder}/mem_banks/0/properties`) ?? '';
  return {
    gpuId,
    pciBusId: `${hex(number('domain') || 0, 4)}:${hex(location >> 8, 2)}:${hex((location >> 3) & 31, 2)}.${location & 7}`,
    partition: 0,
    uuid: uuidFrom(BigInt(propertyIn(properties, 'unique_id') ?? 0)),
    renderNode: `renderD${number('drm_render_minor')}`,
    dies: Math.min(number('num_xcc') || 1, MAX_DIES),
    computeUnits: within(number('simd_count') / number('simd_per_cu'), 1, 1e5),
    memoryBytes: within(Number(propertyIn(bank, 'size_in_bytes')), 0, Number.MAX_SAFE_INTEGER),
  };
}

/** In ROCm's order. A partition's number stands where a card's PCI function would. */
export function listKfdNodes(cards: readonly { pciBusId: string }[]): KfdNode[] {
  const nodes = sysfs('class/kfd/kfd/topology/nodes');
  return listFolder(nodes)
    .sort((a, b) => Number(a) - Number(b))
    .flatMap((name) => nodeAt(`${nodes}/${name}`) ?? [])
    .map((node) =>
      cards.some(({ pciBusId }) => pciBusId === node.pciBusId)
        ? node
        : {
            ...node,
            pciBusId: `${node.pciBusId.slice(0, -1)}0`,
            partition: Number(node.pciBusId.at(-1)),
          },
    );
}

/** The host's PIDs of all ROCm processes. */
export const rocmPids = () => listFolder(sysfs('class/kfd/kfd/proc')).map(Number).filter(Boolean);

const rocmBytes = (pid: number, { gpuId }: KfdNode) =>
  readNumber(sysfs(`class/kfd/kfd/proc/${pid}/vram_${gpuId}`));

/** The compute units that a process's waves would fill at this instant. */
const rocmComputeUnits = (pid: number, { gpuId }: KfdNode) =>
  readNumber(sysfs(`class/kfd/kfd/proc/${pid}/stats_${gpuId}/cu_occupancy`));

/** Where processes run: a whole GPU, or a partition. */
export interface Place {
  slice: SliceId | null;
  /** Its files in /dev/dri. */
  nodes: readonly string[];
  kfd: KfdNode | undefined;
}

/** ROCm opens every GPU, and puts a few pages on each. */
const OPENING_BYTES = 16 * MIB;

const isInUse = ({ types, gpuMemoryBytes }: DriverProcess) =>
  types.length > 0 || (valueOf(gpuMemoryBytes) ?? 0) > OPENING_BYTES;

/** ROCm's work passes the engines' timers by, so their 0 says nothing. */
function asJob(client: DriverProcess, occupancy: Reading): DriverProcess {
  const timed = valueOf(client.smPercent) ?? 0;
  return {
    ...client,
    types: [...new Set([...client.types, 'compute' as const])],
    smPercent: timed > (valueOf(occupancy) ?? 0) ? timed : occupancy,
  };
}

/** fdinfo has a job's memory too, so the two are never added. */
function jobsOn(
  kfd: KfdNode,
  slice: Place['slice'],
  pids: readonly number[],
  clients: DriverProcess[],
) {
  return pids.flatMap((pid) => {
    const [client, bytes] = [clients.find((each) => each.pid === pid), rocmBytes(pid, kfd)];
    if (!valueOf(bytes) && !(client && isInUse(client))) return [];
    const occupancy = both(rocmComputeUnits(pid, kfd), kfd.computeUnits, (units, all) =>
      round(100 * Math.min(1, units / all), 1),
    );
    const gpuMemoryBytes = firstKnown(client?.gpuMemoryBytes ?? 'unsupported', bytes) || bytes;
    const unseen = {
      types: [],
      sharedMemoryBytes: 'unsupported',
      smPercent: 0,
    } satisfies Partial<DriverProcess>;
    return asJob({ pid, slice, ...unseen, ...client, gpuMemoryBytes }, occupancy);
  });
}

const hasHostPids = isInHostPidNamespace();
const usesRocm = ({ pid }: DriverProcess) => readProcFile(pid, 'maps')?.includes(' /dev/kfd\n');

/** A place's clients, with the ROCm jobs among them marked, and those of other users added. */
export function withRocm(clients: DriverProcess[], { slice, kfd }: Place, pids: readonly number[]) {
  if (!kfd || pids.length === 0) return clients;
  if (hasHostPids) {
    const others = clients.filter(({ pid }) => !pids.includes(pid));
    return [...others, ...jobsOn(kfd, slice, pids, clients)];
  }
  // In a container a job has two PIDs that cannot be matched. The host's serve where none is ours.
  const inside = clients.filter(usesRocm);
  const others = clients.filter((client) => !inside.includes(client));
  const ours = inside.filter(isInUse).map((client) => asJob(client, 'unsupported'));
  const outside = pids.filter((pid) => !existsSync(`/proc/${pid}`));
  return [...others, ...(ours.length > 0 ? ours : jobsOn(kfd, slice, outside, []))];
}

export const toSliceId = ({ partition }: KfdNode): SliceId => ({
  gpuInstanceId: partition,
  computeInstanceId: null,
});

/** An Instinct card's partition. Its memory in use is what ROCm's processes have there. */
export function findSlice(
  node: KfdNode,
  card: { name: string; mode: string; metrics: GpuMetrics | undefined },
  pids: readonly number[],
): Slice {
  const dies = card.metrics?.dieBusy?.(node.partition, node.dies) ?? [undefined];
  const busy = sum(dies.map((die) => within(die ?? 'unsupported', 0, 100)));
  // A process has no file for a partition that it may not use.
  const held = pids.map((pid) => rocmBytes(pid, node)).filter((bytes) => bytes !== 'unsupported');
  const usedBytes = sum([0, ...held]);
  return {
    ...toSliceId(node),
    name: card.name,
    uuid: node.uuid,
    profile: `${card.mode} ${node.partition}`,
    smCount: node.computeUnits,
    utilizationPercent: mapReading(busy, (all) => round(all / dies.length, 1)),
    memory: {
      totalBytes: node.memoryBytes,
      usedBytes,
      freeBytes: both(node.memoryBytes, usedBytes, (total, used) => Math.max(0, total - used)),
    },
    gpm: 'other-vendor',
  };
}
