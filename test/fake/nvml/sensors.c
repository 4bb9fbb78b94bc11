// The plain readings of a GPU.
#include "sensors.h"
#include "load.h"
#include <unistd.h>

#define RESERVED_BYTES (480u << 20)

MemoryV2 memory_of(const Gpu *gpu, const Slice *slice) {
  MemoryV2 memory = {
      .version = VERSION_OF(MemoryV2, 2),
      .total = slice ? slice->memory_total : gpu->memoryTotal,
      .reserved = slice ? 0 : RESERVED_BYTES,
      .used = slice ? slice->memory_used : reading(gpu, MEM_USED),
  };
  memory.free = memory.total - memory.reserved - memory.used;
  return memory;
}

EXPORT Status nvmlDeviceGetMemoryInfo(Device *device, Memory *out) {
  BEGIN_ON(device);
  const MemoryV2 memory = memory_of(gpu, slice);
  *out = (Memory){memory.total, memory.free, memory.used + memory.reserved};
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetClockInfo(Device *device, unsigned clock, unsigned *out) {
  BEGIN_ON(device);
  *out = reading(gpu, clock == MEMORY_CLOCK ? MEM_MHZ : SM_MHZ);
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetUtilizationRates(Device *device, unsigned out[2]) {
  BEGIN_ON(device);
  if (gpu->isMigOn) return NOT_SUPPORTED;
  out[0] = reading(gpu, GPU_UTIL);
  out[1] = gpu->trace ? reading(gpu, DRAM) : gpu->dram;
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetTemperature(Device *device, unsigned sensor, unsigned *out) {
  BEGIN_ON(device);
  *out = reading(gpu, TEMP_C);
  return sensor == 0 ? SUCCESS : INVALID_ARGUMENT;
}

// One error of each kind is from before the last boot, so the two counters can be told apart.
EXPORT Status nvmlDeviceGetTotalEccErrors(Device *device, unsigned is_uncorrected,
                                          unsigned is_aggregate, uint64_t *out) {
  BEGIN_ON(device);
  const uint64_t since_boot = is_uncorrected ? gpu->eccUncorrected : gpu->eccCorrected;
  *out = since_boot + (since_boot && is_aggregate);
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetRemappedRows(Device *device, unsigned *corrected, unsigned *uncorrected,
                                        unsigned *is_pending, unsigned *has_failed) {
  BEGIN_ON(device);
  *corrected = gpu->remappedCorrected;
  *uncorrected = gpu->remappedUncorrected;
  *has_failed = gpu->rowRemapFailed;
  *is_pending = gpu->rowRemapPending;
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetPcieThroughput(Device *device, unsigned is_received, unsigned *out) {
  BEGIN_ON(device);
  usleep(20000);
  *out = 1024 * reading(gpu, is_received ? PCIE_RX : PCIE_TX);
  return SUCCESS;
}

#define ENGINE(name, setting)                                                                      \
  EXPORT Status name(Device *device, unsigned *percent, unsigned *period_us) {                     \
    BEGIN_ON(device);                                                                              \
    *percent = gpu->setting;                                                                       \
    *period_us = 100000;                                                                           \
    return SUCCESS;                                                                                \
  }
ENGINE(nvmlDeviceGetEncoderUtilization, encoder)
ENGINE(nvmlDeviceGetDecoderUtilization, decoder)

static uint64_t millijoules(const Gpu *gpu) {
  static struct { double until_s, total; } meters[MOST_GPUS];
  __typeof__(*meters) *meter = &meters[gpu - scenario.gpus];
  meter->total += (call_time_s - meter->until_s) * reading(gpu, POWER_MW);
  meter->until_s = call_time_s;
  return meter->total;
}

GETTER(nvmlDeviceGetTotalEnergyConsumption, uint64_t, true, millijoules(gpu))
GETTER(nvmlDeviceGetPowerUsage, unsigned, true, reading(gpu, POWER_MW))
GETTER(nvmlDeviceGetEnforcedPowerLimit, unsigned, true, 1000 * gpu->powerLimitWatts)
GETTER(nvmlDeviceGetPcieReplayCounter, unsigned, true, gpu->pcieReplays)
GETTER(nvmlDeviceGetComputeMode, unsigned, true, gpu->computeMode)
GETTER(nvmlDeviceGetPerformanceState, unsigned, true, 0)
GETTER(nvmlDeviceGetCurrentClocksThrottleReasons, uint64_t, true, reading(gpu, REASONS))
GETTER(nvmlDeviceGetFanSpeed, unsigned, gpu->fanPercent >= 0, gpu->fanPercent)
