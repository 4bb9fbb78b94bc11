import { Failure } from '../base/errors.ts';
import {
  isMig,
  isSameSlice,
  listTargets,
  type Device,
  type Frame,
  type Target,
} from '../model/frame.ts';
import { mapReading } from '../model/reading.ts';

/** CUDA reads an index as far as it is a number. */
const isIndex = (entry: string) => /^[+-]?\d/.test(entry);
const getKind = (entry: string) => (isIndex(entry) ? 'index' : entry.slice(0, 4));

/** `MIG-GPU-<uuid>/<GPU instance>/<compute instance>` is the form from before slices had UUIDs. */
function isNamed({ device, slice }: Target, entry: string): boolean {
  const startsWith = (uuid: string | null, start: string) =>
    /^(GPU|MIG)-./.test(start) && Boolean(uuid?.toLowerCase().startsWith(start.toLowerCase()));
  const [, parent, gpuInstance, computeInstance] = /^MIG-(GPU-.+)\/(\d+)\/(\d+)$/.exec(entry) ?? [];
  if (!parent) return startsWith((slice ?? device).uuid, entry);
  const ids = { gpuInstanceId: Number(gpuInstance), computeInstanceId: Number(computeInstance) };
  return startsWith(device.uuid, parent) && isSameSlice(slice, ids);
}

function findTarget(devices: readonly Device[], entry: string): Target | undefined {
  const numbered = isIndex(entry) ? devices[parseInt(entry, 10)] : undefined;
  // Under MIG, CUDA takes the first slice that it can use.
  const slice = numbered?.slices.find(isMig);
  if (numbered) return { device: numbered, ...(slice && { slice }) };
  const [target, another] = devices.flatMap(listTargets).filter((each) => isNamed(each, entry));
  return another ? undefined : target;
}

/** What CUDA would let a program use. As there, an invalid entry hides itself and all after it. */
function visibleTargets(all: readonly Device[], list: string, isPciOrder: boolean) {
  // CUDA numbers only the GPUs that it can open, which under a scheduler are the job's.
  const devices = all.filter(({ vendor, status }) => vendor === 'NVIDIA' && status !== 'no-access');
  const entries = list.split(',').map((entry) => entry.trim());
  const isLikeFirst = (entry: string) => getKind(entry) === getKind(entries[0] ?? '');
  const found = entries.map((entry) =>
    isLikeFirst(entry) ? findTarget(devices, entry) : undefined,
  );
  const count = found.includes(undefined) ? found.indexOf(undefined) : found.length;
  if (count === 0) throw new Failure(`CUDA_VISIBLE_DEVICES="${list}" leaves no GPU visible`);

  const targets = found.slice(0, count).flatMap((target) => target ?? []);
  if (new Set(targets.map(({ device, slice }) => slice ?? device)).size < count)
    throw new Failure(
      `CUDA_VISIBLE_DEVICES="${list}" names a GPU twice, and so leaves none visible`,
    );

  const notes = [];
  const last = entries[count];
  if (last) {
    const cause = isLikeFirst(last) ? 'names no one GPU' : 'is not of the same kind as the first';
    notes.push(`CUDA_VISIBLE_DEVICES ends at "${last}", which ${cause}.`);
  }
  if (entries.some(isIndex) && targets.some(({ slice }) => slice))
    notes.push("Under MIG an index is taken for the GPU's first slice; a MIG UUID is exact.");
  const isMixed = new Set(devices.map(({ name }) => name)).size > 1;
  if (isMixed && !isPciOrder && entries.slice(0, count).some(isIndex))
    notes.push(
      'CUDA numbers unlike GPUs fastest first, and may mean others; set CUDA_DEVICE_ORDER=PCI_BUS_ID.',
    );
  return { targets, notes };
}

function narrowed(device: Device, targets: readonly Target[]): Device[] {
  const own = targets.filter((target) => target.device.index === device.index);
  if (own.length === 0) return [];
  if (own.some(({ slice }) => !slice)) return [device];
  const slices = device.slices.filter(({ uuid, ...ids }) =>
    own.some(({ slice }) => isSameSlice(slice, ids) && slice?.uuid === uuid),
  );
  const processes = mapReading(device.processes, (all) =>
    all.filter((process) => slices.some((slice) => isSameSlice(process.slice, slice))),
  );
  return [{ ...device, slices, processes }];
}

/** Narrows each frame to what CUDA_VISIBLE_DEVICES names in the first. Unset, it names all. */
export function visibleOnly(env: NodeJS.ProcessEnv, notify: (note: string) => void) {
  const { CUDA_VISIBLE_DEVICES: list, CUDA_DEVICE_ORDER: order } = env;
  let visible: ReturnType<typeof visibleTargets> | undefined;
  return (frame: Frame): Frame => {
    if (list === undefined) return frame;
    if (!visible) {
      visible = visibleTargets(frame.devices, list, order === 'PCI_BUS_ID');
      for (const note of visible.notes) notify(note);
    }
    const { targets } = visible;
    return { ...frame, devices: frame.devices.flatMap((device) => narrowed(device, targets)) };
  };
}
