// Every fact about an Intel GPU, for `gpmtop details`.
import { fact, type Details, type Fact } from '../model/frame.ts';
import { isKnown, mapReading, type Reading } from '../model/reading.ts';
import { decodeAmount } from '../os/ffi/struct.ts';
import {
  formatBusId,
  majorMinor,
  readDriverVersion,
  toHex,
  where,
  type Core,
  type IntelCard,
  type Part,
  type PartOf,
  type Tile,
} from './card.ts';
import { flagsIn, ZE } from './constants.ts';
import { listEngines } from './counter.ts';
import { loadedPath } from './load.ts';
import {
  actualMhz,
  allocatableBytes,
  listDomains,
  readFreeBytes,
  readState,
  readTemperature,
  unlessNegative,
} from './readings.ts';
import {
  BOARD,
  COMPUTE,
  CORE_MEMORY,
  FREQUENCY_STATE,
  MEMORY_STATE,
  MODULE,
  PCI,
  type Fields,
} from './structs.ts';

/** Text is boxed, because a bare string in a reading is a reason. */
type Shown = Reading<number | { text: string }>;

/** A label, and how to find its value in one of the driver's answers. */
export type Row<T> = [label: string, show: (answer: T) => Shown];

export const text = (value: string | null | undefined): Shown =>
  value ? { text: value } : 'unsupported';

export const tenths = (reading: Reading, unit = 1): Shown =>
  mapReading(reading, (value) => ({ text: (value / unit).toFixed(1) }));

const yesOrNo = (flag: number): Shown => text(flag ? 'Yes' : 'No');

const KIB = 2 ** 10;
export const MIB = 2 ** 20;
export const GIB = 2 ** 30;

/** Every row, so that a failed call leaves its labels in place. */
export function listFacts<T>(answer: Reading<T>, rows: readonly Row<T>[]): Fact[] {
  return rows.map(([label, show]) =>
    fact(label, mapReading(answer, show), (shown) =>
      typeof shown === 'number' ? String(shown) : shown.text,
    ),
  );
}

/** The rows once for each entry of a list. */
function listFactsOfEach<T>(list: Reading<T[]>, rows: readonly Row<T>[]): Fact[] {
  return isKnown(list) ? list.flatMap((entry) => listFacts(entry, rows)) : listFacts(list, rows);
}

const euCount = (core: Core) => core.numSlices * core.numSubslicesPerSlice * core.numEUsPerSubslice;

export const NAME: Row<Core> = ['Name', (core) => text(core.name)];

const IDENTITY: Row<Core>[] = [
  NAME,
  ['Vendor ID', (core) => text(core.vendorId.toString(16))],
  ['Device ID', (core) => text(core.deviceId.toString(16))],
];

const TOPOLOGY: Row<Core>[] = [
  ['Number Of Slices', (core) => core.numSlices],
  ['Number Of Subslices Per Slice', (core) => core.numSubslicesPerSlice],
  ['Number Of EU Per Subslice', (core) => core.numEUsPerSubslice],
  ['Number Of Threads Per EU', (core) => core.numThreadsPerEU],
  ['Total EU Count', euCount],
  ['Physical EU SIMD Width', (core) => core.physicalEUSimdWidth],
];

const coreRows = (timerUnit: string): Row<Core>[] => [
  ['Core Clock Rate(MHz)', (core) => core.coreClockRate],
  ...TOPOLOGY,
  ['Kernel Timestamp Valid Bits', (core) => core.kernelTimestampValidBits],
  ['Max Command Queue Priority', (core) => core.maxCommandQueuePriority],
  [`Timer Resolution(${timerUnit})`, (core) => decodeAmount(core.timerResolution)],
  ['Timestamp Valid Bits', (core) => core.timestampValidBits],
  ['Max Hardware Contexts', (core) => core.maxHardwareContexts],
  ['Max Memory Allocation Size(MB)', (core) => tenths(decodeAmount(core.maxMemAllocSize), MIB)],
];

type ComputeRow = Row<Fields<typeof COMPUTE>>;

const byAxis = (what: 'Size' | 'Count') =>
  (['X', 'Y', 'Z'] as const).map((axis): ComputeRow => [
    `Max Group ${what} ${axis}`,
    (all) => all[`maxGroup${what}${axis}`],
  ]);

const COMPUTE_ROWS: ComputeRow[] = [
  ['Max Total Group Size', (all) => all.maxTotalGroupSize],
  ...byAxis('Size'),
  ...byAxis('Count'),
  ['Max Shared Local Memory(KB)', (all) => tenths(all.maxSharedLocalMemory, KIB)],
  [
    'Subgroup Sizes Supported',
    (all) => text(Array.from(all.subGroupSizes).slice(0, all.numSubGroupSizes).join(';')),
  ],
];

const MODULE_FLAGS = ['fp16', 'fp64', 'int64_atomics', 'dp4a'];
const FLOAT_FLAGS = [
  'Denormals',
  'Infinity And NaN',
  'Round To Nearest Even',
  'Round To Zero',
  'Round To Infinity',
  'IEEE754-2008 FMA',
  'Correctly-Rounded Div Sqrt',
  'Emulated In Software',
];

type ModuleRow = Row<Fields<typeof MODULE>>;

const MODULE_ROWS: ModuleRow[] = [
  ['SPIR-V Version Supported', (all) => text(majorMinor(all.spirvVersionSupported))],
  ['Device Module Flags', (all) => text(flagsIn(all.flags, MODULE_FLAGS).join(';') || 'none')],
  ...([16, 32, 64] as const).flatMap((bits) =>
    FLOAT_FLAGS.map((flag, bit): ModuleRow => [
      `FP${bits} ${flag}`,
      (all) => text(all[`fp${bits}flags`] & (1 << bit) ? 'yes' : 'no'),
    ]),
  ),
  ['Max Kernel Arguments Size(bytes)', (all) => all.maxArgumentsSize],
  ['Max Print Buffer Size(KB)', (all) => tenths(all.printfBufferSize, KIB)],
  ['Native Kernel UUID', (all) => text(toHex(all.nativeKernelSupported))],
];

const BOARD_ROWS: Row<Fields<typeof BOARD>>[] = [
  ['Brand Number', (board) => text(board.boardNumber)],
  ['Brand Name', (board) => text(board.brandName)],
  ['Kernel Driver Version', (board) => text(board.driverVersion)],
  ['Serial Number', (board) => text(board.serialNumber)],
  ['Model Name', (board) => text(board.modelName)],
  ['Vendor', (board) => text(board.vendorName)],
  ['Subdevices', (board) => board.numSubdevices],
];

const PCI_ROWS: Row<Fields<typeof PCI>>[] = [
  ['PCI Generation', ({ maxSpeed }) => unlessNegative(maxSpeed.gen)],
  // Scripts match sysmon's spelling.
  [
    'PCI Max Brandwidth(GB/s)',
    ({ maxSpeed }) => tenths(unlessNegative(maxSpeed.maxBandwidth), GIB),
  ],
  ['PCI Width', ({ maxSpeed }) => unlessNegative(maxSpeed.width)],
];

/** The facts that only a whole card has, under sysmon's labels and in its order. */
function cardFacts(card: IntelCard): Fact[] {
  const { ze } = card;
  const compute = card.askCore((it) => ze.struct('zeDeviceGetComputeProperties', it, COMPUTE));
  const module = card.askCore((it) => ze.struct('zeDeviceGetModuleProperties', it, MODULE));
  return [
    ...listFacts(card.identity, IDENTITY),
    ...listFacts(card.core, coreRows(card.hasTimerInClocks ? 'clks' : 'ns')),
    ...listFacts(compute, COMPUTE_ROWS),
    ...listFacts(module, MODULE_ROWS),
    ...listFacts(card.board, BOARD_ROWS),
    { label: 'PCI Bus', value: formatBusId(card) },
    ...listFacts(card.pci, PCI_ROWS),
    { label: 'Level Zero GPU Driver Version', value: readDriverVersion(card) },
  ];
}

// The names of each enumeration's values, from 0.
const MEMORY_TYPES =
  'HBM DDR DDR3 DDR4 DDR5 LPDDR LPDDR3 LPDDR4 LPDDR5 SRAM L1 L3 GRF SLM GDDR4 GDDR5 GDDR5X GDDR6 GDDR6X GDDR7'.split(
    ' ',
  );
const MEMORY_LOCATIONS = ['SYSTEM', 'DEVICE'];
const MEMORY_HEALTHS = ['UNKNOWN', 'OK', 'DEGRADED', 'CRITICAL', 'REPLACE'];
const ENGINE_GROUPS = [
  'ALL',
  'COMPUTE_ALL',
  'MEDIA_ALL',
  'COPY_ALL',
  'COMPUTE_SINGLE',
  'RENDER_SINGLE',
  'MEDIA_DECODE_SINGLE',
  'MEDIA_ENCODE_SINGLE',
  'COPY_SINGLE',
  'MEDIA_ENHANCEMENT_SINGLE',
  '3D_SINGLE',
  '3D_RENDER_COMPUTE_ALL',
  'GROUP_RENDER_ALL',
  '3D_ALL',
  'MEDIA_CODEC_SINGLE',
];

type Domain = PartOf<'frequency'> & { state: Reading<Fields<typeof FREQUENCY_STATE>> };

const ofState =
  (field: 'currentVoltage' | 'request' | 'efficient' | 'tdp') =>
  ({ state }: Domain) =>
    tenths(mapReading(state, (all) => unlessNegative(all[field])));

const FREQUENCY_ROWS: Row<Domain>[] = [
  ['Current Frequency(MHz)', (it) => mapReading(it.state, (state) => actualMhz(it, state))],
  ['Changeable Frequency', (it) => yesOrNo(it.canControl)],
  ['Max Core Frequency(MHz)', (it) => unlessNegative(it.max)],
  ['Min Core Frequency(MHz)', (it) => unlessNegative(it.min)],
  ['Current Voltage(V)', ofState('currentVoltage')],
  ['Current Frequency Request(MHz)', ofState('request')],
  ['Efficient Min Frequency(MHz)', ofState('efficient')],
  ['Max Frequency For Current TDP(MHz)', ofState('tdp')],
];

const watts = (milliwatts: number) => tenths(unlessNegative(milliwatts), 1000);

const POWER_ROWS: Row<PartOf<'power'>>[] = [
  ['Default TDP Power Limit (W)', (it) => watts(it.defaultLimit)],
  ['Changeable Power Limit', (it) => yesOrNo(it.canControl)],
  ['Max TDP Power Limit(W)', (it) => watts(it.maxLimit)],
  ['Min TDP Power Limit(W)', (it) => watts(it.minLimit)],
  ['Supports Energy Threshold Event', (it) => yesOrNo(it.isEnergyThresholdSupported)],
];

const FIRMWARE_ROWS: Row<PartOf<'firmware'>>[] = [
  ['Firmware Name', (it) => text(it.name)],
  ['Flashing Firmware', (it) => yesOrNo(it.canControl)],
  ['Firmware Version', (it) => text(it.version)],
];

const megabytes = (bytes: number | bigint) => tenths(decodeAmount(bytes), MIB);

const CORE_MEMORY_ROWS: Row<Fields<typeof CORE_MEMORY>>[] = [
  ['Memory Name', (it) => text(it.name)],
  ['Memory Max Clock Rate(MHz)', (it) => it.maxClockRate || 'unsupported'],
  ['Memory Max Bus Width', (it) => it.maxBusWidth || 'unsupported'],
  ['Memory Total Size(MB)', (it) => megabytes(it.totalSize)],
];

const MEMORY_ROWS: Row<PartOf<'memory'> & { state: Reading<Fields<typeof MEMORY_STATE>> }>[] = [
  ['Memory Type', (it) => text(MEMORY_TYPES[it.type])],
  ['Memory Location', (it) => text(MEMORY_LOCATIONS[it.location])],
  ['Memory Bus Width', (it) => unlessNegative(it.busWidth)],
  ['Memory Channels', (it) => unlessNegative(it.numChannels)],
  ['Physical Memory Size(MB)', (it) => tenths(decodeAmount(it.physicalSize) || 'unsupported', MIB)],
  ['Free Memory(MB)', (it) => tenths(mapReading(it.state, readFreeBytes), MIB)],
  ['Total Allocatable Memory(MB)', (it) => mapReading(it.state, ({ size }) => megabytes(size))],
  ['Memory Health', (it) => mapReading(it.state, ({ health }) => text(MEMORY_HEALTHS[health]))],
];

const PORT_ROWS: Row<PartOf<'port'>>[] = [
  ['Fabric Port ID', ({ portId }) => portId.fabricId],
  ['Device Attachment Point ID', ({ portId }) => portId.attachId],
  ['Logical Port Number', ({ portId }) => portId.portNumber],
];

const FAN_ROWS: Row<PartOf<'fan'>>[] = [
  ['Max Fan RPM', (it) => unlessNegative(it.maxRPM)],
  ['Max Points In FanTable', (it) => unlessNegative(it.maxPoints)],
  ['Fan Can Control', (it) => yesOrNo(it.canControl)],
];

const TEMPERATURES = [
  ['Core Temperature(C)', ZE.ZES_TEMP_SENSORS_GPU],
  ['Memory Temperature(C)', ZE.ZES_TEMP_SENSORS_MEMORY],
] as const;

function engineFacts(engines: Reading<PartOf<'engine'>[]>): Fact[] {
  if (typeof engines !== 'string' && engines.length === 0) return [];
  const summarize = (all: PartOf<'engine'>[]) =>
    [...new Set(all.map(({ type }) => type))]
      .sort((a, b) => a - b)
      .map(
        (type) => `${ENGINE_GROUPS[type] ?? type}(${all.filter((it) => it.type === type).length})`,
      )
      .join(';');
  return [fact('Engines', engines, summarize)];
}

/** The Sysman groups of a card or of one tile, under sysmon's labels and in its order. */
function partFacts(card: IntelCard, tile: Tile): Fact[] {
  const here = <P extends Part>(parts: Reading<P[]>) => where(parts, (it) => it.tile === tile);
  const withState = <P extends Part, S>(parts: Reading<P[]>, read: (part: P) => S) =>
    mapReading(here(parts), (all) => all.map((part) => ({ ...part, state: read(part) })));
  const domains = withState(listDomains(card), (domain) => readState(card, domain));
  const modules = withState(card.parts('memory'), ({ handle }) =>
    card.ze.struct('zesMemoryGetState', handle, MEMORY_STATE),
  );
  return [
    ...listFactsOfEach(domains, FREQUENCY_ROWS),
    ...listFactsOfEach(here(card.parts('power')), POWER_ROWS),
    ...listFactsOfEach(here(card.parts('firmware')), FIRMWARE_ROWS),
    ...listFactsOfEach(tile === null ? card.coreMemories : [], CORE_MEMORY_ROWS),
    ...listFactsOfEach(modules, MEMORY_ROWS),
    ...engineFacts(here(listEngines(card))),
    ...listFactsOfEach(here(card.parts('port')), PORT_ROWS),
    ...listFactsOfEach(here(card.parts('fan')), FAN_ROWS),
    ...TEMPERATURES.map(([label, type]) => fact(label, readTemperature(card, type, tile))),
  ];
}

const SUMMARY: Row<Core>[] = [
  ['EU Count', euCount],
  ['Threads Per EU', (core) => core.numThreadsPerEU],
  ['EU SIMD Width', (core) => core.physicalEUSimdWidth],
];

/** What `details` and `doctor` show of a GPU. */
export function readDetails(card: IntelCard): Details {
  const { apiVersion } = card;
  return {
    library: loadedPath() ?? null,
    driverVersion: readDriverVersion(card),
    apiVersion: isKnown(apiVersion) ? majorMinor(apiVersion) : null,
    gpmStreaming: 'other-vendor',
    migEnabled: 'other-vendor',
    summary: [
      ...listFacts(card.core, SUMMARY),
      fact('Total Memory(MB)', allocatableBytes(card), (bytes) => (bytes / MIB).toFixed(1)),
    ],
    facts: [...cardFacts(card), ...partFacts(card, null)],
  };
}

export function tileFacts(card: IntelCard, core: Reading<Core>, tile: number): Fact[] {
  return [...listFacts(core, [NAME, ...TOPOLOGY]), ...partFacts(card, tile)];
}
