// The Xids from before gpmtop started, of which NVML's events say nothing.
import { closeSync, constants, openSync, readSync } from 'node:fs';
import { uptime } from 'node:os';
import { errorCode } from '../base/errors.ts';
import type { DeviceEvent } from '../model/frame.ts';
import type { Reading } from '../model/reading.ts';
import { describeXid } from './xid-table.ts';

/** A record is `priority,number,microseconds since boot,flags;text`. */
const XID = /^\d+,\d+,(\d+),[^;]*;NVRM: Xid \((?:PCI:)?([\da-f:]+)[^)]*\): (\d+)/gim;
const MAX_RECORD_BYTES = 8192;

/** It takes root, or `kernel.dmesg_restrict=0`. */
export function readKernelLog(path = '/dev/kmsg'): Reading<{ text: string }> {
  const buffer = Buffer.alloc(MAX_RECORD_BYTES);
  let [text, fd] = ['', -1];
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    for (let length; (length = readSync(fd, buffer));) text += buffer.toString('latin1', 0, length);
  } catch (error) {
    if (errorCode(error) !== 'EAGAIN')
      return errorCode(error) === 'ENOENT' ? 'unsupported' : 'needs-root';
  } finally {
    if (fd >= 0) closeSync(fd);
  }
  return { text };
}

/** One GPU's, since the driver was last loaded: the last of each code, oldest first. */
export function findXids(log: string, pciBusId: string): DeviceEvent[] {
  const place = (address: string) => address.toLowerCase().replace(/^0+|\.\d$/g, '');
  const events = new Map<number, DeviceEvent>();
  const sinceLoad = log.slice(Math.max(0, log.lastIndexOf('NVRM: loading NVIDIA')));
  for (const [, sinceBootUs, address = '', text] of sinceLoad.matchAll(XID)) {
    if (place(address) !== place(pciBusId)) continue;
    const code = Number(text);
    const count = 1 + (events.get(code)?.count ?? 0);
    const timeMs = Math.max(
      0,
      Math.round(Date.now() - 1000 * uptime() + Number(sinceBootUs) / 1000),
    );
    events.delete(code);
    events.set(code, { timeMs, count, ...describeXid(code) });
  }
  return [...events.values()];
}
