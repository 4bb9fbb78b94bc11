import type { DeviceEvent } from '../model/frame.ts';

/** A device fault is an Xid after which NVIDIA's catalogue wants a reset, a reboot or a repair. */
// prettier-ignore
const COURSES = {
  debug: ["look for the bug with compute-sanitizer; suspect the GPU only if other programs' work fails on it too", false],
  rerun: ['start the program again, and report the GPU if it keeps happening', false],
  follow: ['nothing, unless another Xid came with it', false],
  watch: ['nothing for now; report the GPU if it keeps happening', false],
  resetLater: ['start again any program that failed, and reset the GPU once it is free', false],
  lookUp: ["look it up in NVIDIA's Xid catalogue, with the line that `dmesg` has for it", false],
  reset: ['stop its jobs and every monitor, then reset the GPU; report it if that does not last', true],
  reboot: ["reboot the machine; if it happens again, check the card's seating, power and cooling", true],
  inspect: ["shut the machine down, and check the card's power cables", true],
} as const;

type Row = [codes: number[], meaning: string, course: keyof typeof COURSES];

const range = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, n) => first + n);

const ROWS: Row[] = [
  [[8], "a program's work stopped making progress", 'rerun'],
  [[11, 25, 32, 69, 80], 'a program sent the GPU commands that it could not run', 'debug'],
  [[13], 'a kernel faulted, most often on an index out of range', 'debug'],
  [[31], 'a program used an address that is not mapped', 'debug'],
  [[37, 38, 44, 66, 67], 'the firmware that switches between programs met an error', 'watch'],
  [[39, 40, 41, 70, 71, 72, 75, 76, 77, 85, ...range(126, 135)], 'a copy engine faulted', 'rerun'],
  [[43], 'a program was stopped after a fault of its own', 'debug'],
  [[45], "a program's work was dropped, as it was killed or after another error", 'follow'],
  [[46, 158], 'the GPU stopped answering in time', 'reset'],
  [[48], 'memory has an error that ECC cannot correct', 'reset'],
  [[54], 'a power cable is not connected', 'inspect'],
  [[62], "the GPU's power controller has halted", 'reset'],
  [[63], 'a bad part of memory is to be taken out of use at the next reset', 'resetLater'],
  [[64], 'a bad part of memory could not be taken out of use', 'reset'],
  [
    [68, 82, 83, 84, 86, 88, 89, ...range(96, 105), 139],
    'a video or image engine faulted',
    'rerun',
  ],
  [[74], 'an NVLink has failed, at this end or the other', 'reset'],
  [[79], 'the GPU no longer answers on the PCIe bus', 'reboot'],
  [[92], 'ECC is correcting errors at a high rate', 'watch'],
  [[94], 'a memory error ended one program, and spared the others', 'resetLater'],
  [[95], 'a memory error may have spoiled the work of every program', 'reset'],
  // The catalogue asks for a reset, yet NVIDIA's device plugin counts it as the program's own.
  [[109], 'a program did not give up the GPU in time', 'resetLater'],
  [[110], 'the GPU has locked itself after a security fault', 'reset'],
  [[119], "the GPU's firmware (GSP) did not answer the driver", 'reset'],
  [[120], "the GPU's firmware (GSP) has failed", 'reset'],
  [[121], 'errors were corrected on the link to the CPU', 'watch'],
  [[136], 'an NVLink could not be brought up', 'reset'],
  [[137], "a program's access to another GPU over NVLink was refused", 'debug'],
  [[140], 'the driver could not deal with an uncorrectable memory error', 'reset'],
  [[143], 'the GPU failed to start', 'reset'],
  // Only the kernel's log has the bits that tell the harmless from the fatal.
  [range(144, 150), 'an NVLink reported an error, which may be harmless', 'lookUp'],
  [[154], 'the driver has changed what repair it asks for', 'follow'],
  [[155], 'an NVLink was taken down', 'reset'],
  [[156], 'a faulty part of the GPU is to be taken out of use', 'reset'],
  [[167], 'the PCIe link timed out for good', 'reboot'],
  [[169], "the GPU's security processor has halted", 'reset'],
  [[173], 'the link to the CPU has failed', 'reboot'],
  [[175], "the GPU's memory system has failed", 'reset'],
];

const UNLISTED: Row = [[], 'the driver reported an error that gpmtop does not know', 'lookUp'];

/** The device faults, and the others that a cluster sees often. */
export const EXPECTED_XIDS = [
  ...[13, 31, 43, 45, 63, 94, 109],
  ...ROWS.flatMap(([codes, , course]) => (COURSES[course][1] ? codes : [])),
];

export function describeXid(code: number): Omit<DeviceEvent, 'timeMs' | 'count'> {
  const [, meaning, course] = ROWS.find(([codes]) => codes.includes(code)) ?? UNLISTED;
  const [remedy, isDeviceFault] = COURSES[course];
  return { code, name: `Xid ${code}`, meaning, remedy, isDeviceFault };
}
