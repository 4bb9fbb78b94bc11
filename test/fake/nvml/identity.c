// The facts of a GPU that never change.
#include "call.h"

EXPORT Status nvmlDeviceGetName(Device *device, char *out, unsigned room) {
  BEGIN_ON(device);
  if (slice) return copy_text(out, room, "%s MIG %s", gpu->name, slice->profile);
  return copy_text(out, room, "%s", gpu->name);
}

EXPORT Status nvmlDeviceGetUUID(Device *device, char *out, unsigned room) {
  BEGIN_ON(device);
  return copy_text(out, room, "%s-%08x-%04x-%04x-8000-57a4d1400000", slice ? "MIG" : "GPU",
                   (unsigned)gpu->uuidNumber, slice ? slice->gpu_instance : 0,
                   slice ? slice->compute_instance : 0);
}

EXPORT Status nvmlDeviceGetSerial(Device *device, char *out, unsigned room) {
  BEGIN(device);
  return copy_text(out, room, "%013d", 1 + device->gpu);
}

EXPORT Status nvmlDeviceGetVbiosVersion(Device *device, char *out, unsigned room) {
  BEGIN(device);
  return copy_text(out, room, "96.00.00.00.01");
}

EXPORT Status nvmlDeviceGetPciInfo_v3(Device *device, PciInfo *out) {
  BEGIN(device);
  *out = (PciInfo){.bus = 0x1a + device->gpu, .device_id = 0x233010de};
  copy_text(out->short_bus_id, sizeof out->short_bus_id, "0000:%02X:00.0", out->bus);
  return copy_text(out->bus_id, sizeof out->bus_id, "00000000:%02X:00.0", out->bus);
}

EXPORT Status nvmlDeviceGetMaxClockInfo(Device *device, unsigned clock, unsigned *out) {
  BEGIN_ON(device);
  *out = clock == MEMORY_CLOCK ? 2619 : gpu->maxClockMhz;
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetCudaComputeCapability(Device *device, int *major, int *minor) {
  BEGIN_ON(device);
  *major = gpu->major;
  *minor = gpu->minor;
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetEccMode(Device *device, unsigned *current, unsigned *pending) {
  BEGIN(device);
  *current = *pending = 1;
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetTemperatureThreshold(Device *device, unsigned kind, unsigned *out) {
  BEGIN(device);
  const bool is_shutdown = kind == 0;
  *out = is_shutdown ? 92 : 89;
  return SUCCESS;
}

GETTER(nvmlDeviceGetMaxPcieLinkGeneration, unsigned, true, gpu->pcieMaxGeneration)
GETTER(nvmlDeviceGetMaxPcieLinkWidth, unsigned, true, gpu->pcieMaxWidth)
GETTER(nvmlDeviceGetCurrPcieLinkGeneration, unsigned, true, gpu->pcieGeneration)
GETTER(nvmlDeviceGetCurrPcieLinkWidth, unsigned, true, gpu->pcieWidth)
