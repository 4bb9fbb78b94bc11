import { UsageError } from '../base/errors.ts';
import {
  mapProcesses,
  withDevices,
  type Device,
  type Frame,
  type Process,
} from '../model/frame.ts';

export const isIndex = (selector: string) => /^\d{1,4}$/.test(selector);

export function matches({ index, uuid }: Device, selector: string): boolean {
  if (isIndex(selector)) return index === Number(selector);
  const bare = (id: string) => id.toLowerCase().replace(/^gpu-/, '');
  return uuid !== null && bare(uuid).startsWith(bare(selector));
}

/** `0-3` as `0`, `1`, `2` and `3`. A UUID has eight digits before its first dash. */
export function expandRanges(selectors: readonly string[]): string[] {
  return selectors.flatMap((item) => {
    const [, first, last] = /^(\d{1,4})-(\d{1,4})$/.exec(item)?.map(Number) ?? [];
    if (first === undefined || last === undefined) return item;
    if (first > last) throw new UsageError(`bad --gpu "${item}"; give ${last}-${first}`);
    return Array.from({ length: last - first + 1 }, (_, n) => String(first + n));
  });
}

/** The indices of the GPUs named by index, by UUID, or by the start of a UUID. */
export function resolveGpus(devices: readonly Device[], selectors: readonly string[]): number[] {
  return selectors.map((selector) => {
    const [device, another] = devices.filter((candidate) => matches(candidate, selector));
    if (device && !another) return device.index;
    const problem = device ? `more than one GPU matches "${selector}"` : `no GPU "${selector}"`;
    const indices = devices.map(({ index }) => index).join(', ');
    throw new UsageError(`${problem}; choose from ${indices}, or give a GPU's UUID`);
  });
}

/** The frame with those GPUs alone, or whole where none are chosen. */
export function withGpus(frame: Frame, indices: readonly number[] | undefined): Frame {
  if (!indices) return frame;
  return withDevices(
    frame,
    frame.devices.filter(({ index }) => indices.includes(index)),
  );
}

/** What `--user` and `--pid` name. */
export interface ProcessChoice {
  user?: readonly string[] | undefined;
  pid?: readonly number[] | undefined;
}

/** A user is given by name or by id. */
export function isChosen({ user, uid, pid }: Process, choice: ProcessChoice): boolean {
  const isUsers = choice.user?.some((name) => name === user || name === String(uid)) ?? true;
  return isUsers && (choice.pid?.includes(pid) ?? true);
}

/** The frame with the chosen processes and their ancestors alone. */
export function withChosenProcesses(frame: Frame, choice: ProcessChoice): Frame {
  if (!choice.user && !choice.pid) return frame;
  const { devices } = mapProcesses(frame, (all) => all.filter((one) => isChosen(one, choice)));
  return withDevices(frame, devices);
}
