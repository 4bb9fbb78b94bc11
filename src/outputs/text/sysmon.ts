import { sanitize } from '../../base/text.ts';
import { MIB } from '../../base/units.ts';
import type { Device, Fact, Frame, Process } from '../../model/frame.ts';
import { isKnown, REASONS, type Reading, type Reason } from '../../model/reading.ts';

const RULE = '='.repeat(85);
const SUB_RULE = '-'.repeat(85);
const LABEL_COLUMNS = 40;

/** In sysmon's order. */
const ENGINES: [string, Process['types']][] = [
  ['OTHER', ['other']],
  ['COMPUTE', ['compute', 'mps']],
  ['3D', ['graphics']],
  ['MEDIA', ['media']],
  ['DMA', ['copy']],
  ['RENDER', ['render']],
];

const PROCESS_HEADINGS = [
  'PID',
  'Device Memory Used(MB)',
  'Shared Memory Used(MB)',
  'GPU Engines',
  ' Executable',
];

const whyUnknown = (reason: Reason) => (reason === 'needs-root' ? REASONS[reason] : 'unknown');
const text = (value: string | null | undefined) => value ?? 'unknown';
const page = (lines: string[]) => lines.map((line) => `${sanitize(line)}\n`).join('');
const inline = (facts: Fact[]) =>
  facts.map(({ label, value }) => `${label}: ${text(value)}`).join('    ');

function tenths(reading: Reading, unit = 1): string {
  return isKnown(reading) ? (reading / unit).toFixed(1) : whyUnknown(reading);
}

function nameDevice({ name, status, isAsleep }: Device): string {
  if (isAsleep) return `${text(name)} (asleep)`;
  return status === 'ok' ? text(name) : `${text(name)} (${status.replace('-', ' ')})`;
}

function listEngines(process: Process): string {
  const engines = ENGINES.filter(([, types]) => types.some((type) => process.types.includes(type)));
  return engines.map(([name]) => name).join(';') || 'UNKNOWN';
}

function processTable(processes: Process[]): string[] {
  const rows = processes.map((process) => [
    String(process.pid),
    tenths(process.gpuMemoryBytes, MIB),
    tenths(process.sharedMemoryBytes, MIB),
    listEngines(process),
    ` ${text(process.command?.split(' ', 1)[0])}`,
  ]);
  const longestEngines = Math.max(12, ...processes.map((process) => listEngines(process).length));
  const widths = [8, 24, 24, longestEngines + 1];
  return [PROCESS_HEADINGS, ...rows].map((row) =>
    row.map((cell, column) => cell.padStart(widths[column] ?? 0)).join(','),
  );
}

/** A driver's own total comes first, where it differs from what the frame counts. */
function summarizeDevice({ details, memory }: Device): Fact[] {
  const summary = details?.summary ?? [];
  const total = { label: 'Total Memory(MB)', value: tenths(memory.totalBytes, MIB) };
  return summary.some(({ label }) => label === total.label) ? summary : [...summary, total];
}

function processLines(device: Device): string[] {
  const { details, processes } = device;
  const vendor = details?.facts.find(({ label }) => label === 'Vendor')?.value ?? device.vendor;
  return [
    RULE,
    `GPU ${device.index}: ${nameDevice(device)}    PCI Bus: ${text(device.pciBusId)}`,
    `Vendor: ${vendor}    Driver Version: ${text(details?.driverVersion)}    Subdevices: ${device.slices.length}`,
    inline(summarizeDevice(device)),
    `Core Frequency(MHz): ${tenths(device.smClockMhz)} of ${tenths(device.maxSmClockMhz)}    Core Temperature(C): ${tenths(device.temperatureCelsius)}`,
    RULE,
    `Running Processes: ${isKnown(processes) ? processes.length : whyUnknown(processes)}`,
    ...(isKnown(processes) && processes.length > 0 ? processTable(processes) : []),
  ];
}

export function sysmonProcesses(frame: Frame): string {
  return page(frame.devices.flatMap(processLines));
}

export function sysmonList({ devices }: Frame): string {
  const vendors = [...new Set(devices.map(({ vendor }) => vendor))];
  const lines = vendors.flatMap((vendor, driver) => {
    const own = devices.filter((device) => device.vendor === vendor);
    return [
      `Driver #${driver}: API Version ${text(own.find(({ details }) => details)?.details?.apiVersion)}`,
      ...own.flatMap((device) => [
        `-- Device #${device.index}: ${nameDevice(device)}`,
        ...device.slices.map((slice, n) => `---- Subdevice #${n}: ${text(slice.name)}`),
      ]),
    ];
  });
  return page(lines);
}

function factLines(facts: Fact[]): string[] {
  return facts.map(({ label, value }) => `${label},`.padEnd(LABEL_COLUMNS) + text(value));
}

export function sysmonDetails({ devices }: Frame): string {
  const lines = devices.flatMap((device) => [
    RULE,
    `GPU ${device.index}${device.isAsleep ? ' (asleep)' : ''}`,
    RULE,
    ...factLines(device.details?.facts ?? [{ label: 'Name', value: nameDevice(device) }]),
    ...device.slices.flatMap((slice, n) => [
      SUB_RULE,
      `Subdevice ${n}`,
      SUB_RULE,
      ...factLines(slice.facts ?? []),
    ]),
  ]);
  return page(lines);
}
