// Holds gpmtop's idea of NVML to NVIDIA's header, by having a C compiler compare the two.
import { spawnSync } from 'node:child_process';
import koffi from 'koffi';
import { GPM_METRICS } from '../src/model/gpm-metrics.ts';
import { ARGUMENT, CLOCK_EVENT, STATUS } from '../src/nvml/constants.ts';
import { FUNCTIONS } from '../src/nvml/nvml.ts';
import * as structs from '../src/nvml/structs.ts';
import { Struct } from '../src/os/ffi/struct.ts';

const { FABRIC_INFO_V2, GPM_REQUEST, MEMORY_V2, REPAIR_STATUS, TEMPERATURE, structVersion } =
  structs;

function layoutClaims(struct: Struct<Record<string, string>>): string[] {
  const { name, size, members } = struct;
  return [
    name === GPM_REQUEST.name
      ? `offsetof(${name}, metrics) == ${size}`
      : `sizeof(${name}) == ${size}`,
    ...Object.entries(members).flatMap(([member, type]) => [
      `offsetof(${name}, ${member}) == ${struct.offsetOf(member)}`,
      `sizeof(((${name} *)0)->${member}) == ${koffi.sizeof(type)}`,
    ]),
  ];
}

// NVLinks 18 to 35, from id 212, are newer than the header that CI installs.
const inHeader = GPM_METRICS.filter(({ id }) => id < 212);

const numbers = {
  ...STATUS,
  ...ARGUMENT,
  ...CLOCK_EVENT,
  ...Object.fromEntries(inHeader.map(({ id, name }) => [`NVML_GPM_METRIC_${name}`, id])),
  nvmlMemory_v2: structVersion(MEMORY_V2, 2),
  nvmlGpuFabricInfo_v2: structVersion(FABRIC_INFO_V2, 2),
  nvmlRepairStatus_v1: structVersion(REPAIR_STATUS, 1),
  nvmlTemperature_v1: structVersion(TEMPERATURE, 1),
};

const claims = [
  ...Object.values(structs).flatMap((value) =>
    value instanceof Struct ? layoutClaims(value) : [],
  ),
  ...Object.entries(numbers).map(([name, value]) => `${name} == ${value}`),
  // The fabric's call takes any version of its struct.
  ...Object.entries(FUNCTIONS).map(
    ([name, parameters]) =>
      `__builtin_types_compatible_p(__typeof__(${name}), unsigned int(${parameters.replace('FabricInfo_v2_t', 'FabricInfoV_t')}))`,
  ),
];

const source = [
  // Otherwise the header hides the older versions of its calls.
  '#define NVML_NO_UNVERSIONED_FUNC_DEFS',
  ...['stddef.h', 'stdint.h', 'nvml.h'].map((header) => `#include <${header}>`),
  ...claims.map((claim) => `_Static_assert(${claim}, "${claim}");`),
].join('\n');

const folder = process.argv[2];
if (!folder) {
  console.error('usage: check-nvml-header.ts FOLDER_WITH_NVML_H');
  process.exit(2);
}
const { status, error } = spawnSync(
  'cc',
  ['-fsyntax-only', '-Wno-deprecated-declarations', '-I', folder, '-x', 'c', '-'],
  { input: source, stdio: ['pipe', 'inherit', 'inherit'] },
);
if (error) throw error;
if (status !== 0) process.exit(1);
console.log(`nvml.h agrees with all ${claims.length} layouts, constants and signatures.`);
