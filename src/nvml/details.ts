import { cudaVersionText } from '../base/text.ts';
import type { DriverDevice } from '../model/driver.ts';
import { fact, type Details, type Fact, type Slice } from '../model/frame.ts';
import { mapReading, valueOf, type Reading } from '../model/reading.ts';
import type { Handle } from '../os/ffi/struct.ts';
import { ARGUMENT } from './constants.ts';
import { loadedPath } from './load.ts';
import { readMigEnabled } from './mig.ts';
import type { FunctionName, Nvml } from './nvml.ts';
import { PCI_INFO } from './structs.ts';

const megabytes = (bytes: Reading) => mapReading(bytes, (value) => value / 2 ** 20);
const onOrOff = (mode: number | boolean) => (mode ? 'on' : 'off');
const hex = (value: number) => `0x${value.toString(16)}`;
const tenths = (value: number) => value.toFixed(1);

/** What `details` and `doctor` show of a GPU. Some of these calls are expensive. */
export function readDetails(nvml: Nvml, handle: Handle, device: DriverDevice): Details {
  const uint = (name: FunctionName, ...inputs: number[]) => nvml.uint(name, handle, ...inputs);
  const { smCount = 'not-collected', memoryBusBits: busBits = 'not-collected' } = device;
  const ecc = mapReading(nvml.pair('nvmlDeviceGetEccMode', handle), ([current]) => current);
  const mig = readMigEnabled(nvml, handle);
  const streaming = uint('nvmlGpmQueryIfStreamingEnabled');
  const memoryMhz = uint('nvmlDeviceGetMaxClockInfo', ARGUMENT.NVML_CLOCK_MEM);
  const peakGbps = mapReading(memoryMhz, (mhz) =>
    mapReading(busBits, (bits) => (2 * mhz * bits) / 8000),
  );
  const ids = mapReading(
    nvml.struct('nvmlDeviceGetPciInfo_v3', handle, PCI_INFO),
    (pci) => pci.pciDeviceId,
  );
  const cuda = valueOf(nvml.uint('nvmlSystemGetCudaDriverVersion'));
  const driverVersion = nvml.text('nvmlSystemGetDriverVersion');

  const summary = [
    fact('SM Count', smCount),
    { label: 'Compute Capability', value: device.computeCapability ?? null },
    fact('ECC', ecc, onOrOff),
    fact('Peak Memory Bandwidth(GB/s)', peakGbps, tenths),
  ];
  return {
    library: loadedPath() ?? null,
    driverVersion,
    apiVersion: cuda === undefined ? null : cudaVersionText(cuda),
    gpmStreaming: mapReading(streaming, Boolean),
    migEnabled: mig,
    summary,
    facts: [
      { label: 'Name', value: device.name },
      fact('Vendor ID', ids, (value) => hex(value & 0xffff)),
      fact('Device ID', ids, (value) => hex(value >>> 16)),
      { label: 'UUID', value: device.uuid },
      fact('Core Clock Rate(MHz)', device.maxSmClockMhz),
      ...summary,
      { label: 'Kernel Driver Version', value: driverVersion },
      { label: 'Serial Number', value: nvml.text('nvmlDeviceGetSerial', handle) },
      { label: 'Vendor', value: device.vendor },
      fact('MIG Mode', mig, onOrOff),
      fact('Subdevices', device.slices.length),
      { label: 'PCI Bus', value: device.pciBusId },
      fact('PCI Generation', uint('nvmlDeviceGetCurrPcieLinkGeneration')),
      fact('PCI Width', uint('nvmlDeviceGetCurrPcieLinkWidth')),
      fact('Current Frequency(MHz)', device.smClockMhz, tenths),
      fact('Max Core Frequency(MHz)', device.maxSmClockMhz, tenths),
      fact('Power Limit(W)', device.powerLimitWatts, tenths),
      { label: 'Firmware Version', value: nvml.text('nvmlDeviceGetVbiosVersion', handle) },
      fact('Memory Max Clock Rate(MHz)', memoryMhz),
      fact('Memory Bus Width', busBits),
      ...memoryFacts(device),
      fact('Fan Speed(%)', device.fanPercent),
      fact('Core Temperature(C)', device.temperatureCelsius, tenths),
      fact('Memory Temperature(C)', device.memoryTemperatureCelsius, tenths),
    ],
  };
}

function memoryFacts({ memory }: Pick<Slice, 'memory'>): Fact[] {
  return [
    fact('Memory Total Size(MB)', megabytes(memory.totalBytes), tenths),
    fact('Free Memory(MB)', megabytes(memory.freeBytes), tenths),
  ];
}

export function sliceFacts(slice: Slice): Fact[] {
  return [
    { label: 'Name', value: slice.name },
    { label: 'UUID', value: slice.uuid },
    fact('GPU Instance ID', slice.gpuInstanceId),
    fact('Compute Instance ID', slice.computeInstanceId ?? 'unsupported'),
    fact('SM Count', slice.smCount),
    ...memoryFacts(slice),
  ];
}
