// An index names a GPU for one run on one host, and a recording may hold several of either.
import { UsageError } from '../../base/errors.ts';
import { withDevices, type Device, type Frame } from '../../model/frame.ts';
import { isIndex, matches, resolveGpus } from '../select.ts';

type Gpu = Pick<Device, 'index' | 'uuid' | 'pciBusId'> & { host: string };

const identifyGpu = ({ host }: Frame, { index, uuid, pciBusId }: Device): Gpu => ({
  host,
  index,
  uuid,
  pciBusId,
});

/** A GPU that is lost may not say its UUID. */
function isSame(a: Gpu, b: Gpu): boolean {
  if (a.host !== b.host) return false;
  if (a.uuid && b.uuid) return a.uuid === b.uuid;
  return a.pciBusId && b.pciBusId ? a.pciBusId === b.pciBusId : a.index === b.index;
}

const describe = ({ index, host, uuid }: Gpu) =>
  `GPU ${index} of ${host}${uuid ? ` (${uuid})` : ''}`;

/** What `--gpu` means in a recording: an index is that of the first frame, and a UUID is anywhere. */
export class GpuChoice {
  readonly #selectors: readonly string[];
  readonly #found = new Map<string, Gpu>();
  #hasReported = false;

  constructor(selectors: readonly string[]) {
    this.#selectors = selectors;
  }

  /** The frame with the chosen GPUs alone, or undefined if it has none of them. */
  narrow(frame: Frame, notify: (message: string) => void): Frame | undefined {
    const unfound = this.#selectors.filter((one) => isIndex(one) && !this.#found.has(one));
    resolveGpus(frame.devices, unfound);
    const devices = frame.devices.filter((device) => {
      const gpu = identifyGpu(frame, device);
      const named = this.#selectors.filter((selector) => matches(device, selector));
      for (const selector of named) this.#add(selector, gpu);
      const isChosen =
        named.some((selector) => !isIndex(selector)) ||
        [...this.#found].some(([selector, found]) => isIndex(selector) && isSame(found, gpu));
      if (!isChosen && named.length > 0 && !this.#hasReported) {
        this.#hasReported = true;
        notify(`left out ${describe(gpu)}: --gpu counts as the first frame does, or takes a UUID`);
      }
      return isChosen;
    });
    return devices.length > 0 ? withDevices(frame, devices) : undefined;
  }

  /** For the end of the recording. */
  checkAllFound(): void {
    const missing = this.#selectors.find((selector) => !this.#found.has(selector));
    if (missing)
      throw new UsageError(`no GPU "${missing}" in the recording; give an index or a UUID`);
  }

  #add(selector: string, gpu: Gpu): void {
    const found = this.#found.get(selector);
    if (!found) this.#found.set(selector, gpu);
    else if (!isIndex(selector) && found.uuid !== gpu.uuid)
      throw new UsageError(`more than one GPU matches "${selector}"; give more of its UUID`);
  }
}

/** Gives each GPU a number of its own, for formats that tell GPUs by nothing else. */
export class GpuNumbers {
  readonly #byHost = new Map<string, { gpu: Gpu; number: number }[]>();
  readonly #taken = new Set<number>();

  apply(frame: Frame, notify: (message: string) => void): Frame {
    const known = this.#byHost.get(frame.host) ?? [];
    this.#byHost.set(frame.host, known);
    const unclaimed = new Set(known);
    const devices = frame.devices.map((device) => {
      const gpu = identifyGpu(frame, device);
      let entry = known.find((one) => unclaimed.has(one) && isSame(one.gpu, gpu));
      if (!entry) known.push((entry = { gpu, number: this.#freeNumber(gpu.index, frame) }));
      if (entry.number !== gpu.index && (entry.gpu === gpu || entry.gpu.index !== gpu.index))
        notify(
          `${describe(gpu)} is written as GPU ${entry.number}, so that each GPU has one number`,
        );
      entry.gpu = { ...gpu, uuid: gpu.uuid ?? entry.gpu.uuid };
      unclaimed.delete(entry);
      return { ...device, index: entry.number };
    });
    return { ...frame, devices };
  }

  #freeNumber(index: number, { devices }: Frame): number {
    let number = index;
    if (this.#taken.has(index))
      while (this.#taken.has(number) || devices.some((other) => other.index === number)) number++;
    this.#taken.add(number);
    return number;
  }
}
