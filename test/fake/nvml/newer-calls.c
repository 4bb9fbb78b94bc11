// Calls that driver 470 lacks, as it does all of GPM.
#include "load.h"
#include "processes.h"
#include "sensors.h"

EXPORT Status nvmlDeviceGetMemoryInfo_v2(Device *device, MemoryV2 *out) {
  BEGIN_ON(device);
  if (out->version != VERSION_OF(MemoryV2, 2)) return WRONG_STRUCT_VERSION;
  *out = memory_of(gpu, slice);
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetTemperatureV(Device *device, Temperature *out) {
  BEGIN_ON(device);
  if (out->version != VERSION_OF(Temperature, 1)) return WRONG_STRUCT_VERSION;
  out->celsius = reading(gpu, TEMP_C);
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetGpuFabricInfoV(Device *device, FabricInfo *out) {
  BEGIN_ON(device);
  if (out->version != VERSION_OF(FabricInfo, 2)) return WRONG_STRUCT_VERSION;
  out->state = gpu->fabricState;
  out->status = gpu->fabricStatus;
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetRepairStatus(Device *device, RepairStatus *out) {
  BEGIN_ON(device);
  if (out->version != VERSION_OF(RepairStatus, 1)) return WRONG_STRUCT_VERSION;
  out->channel = gpu->repairPending;
  return SUCCESS;
}

GETTER(nvmlDeviceGetCurrentClocksEventReasons, uint64_t, true, reading(gpu, REASONS))
GETTER(nvmlDeviceGetNumGpuCores, unsigned, true, gpu->cores)
GETTER(nvmlDeviceGetMemoryBusWidth, unsigned, true, gpu->memoryBusBits)
PROCESS_LISTS(_v3, scenario.v3_entry_size)
