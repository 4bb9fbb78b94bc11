// The MIG calls that need no privileges.
#include "call.h"

enum { MIG_DEVICE_INDICES = 7 };

EXPORT Status nvmlDeviceGetMigMode(Device *device, unsigned *current, unsigned *pending) {
  BEGIN_ON(device);
  *current = *pending = gpu->isMigOn;
  return SUCCESS;
}

static unsigned index_count(const Gpu *gpu) {
  unsigned count = gpu->isMigOn ? MIG_DEVICE_INDICES : 0;
  for (unsigned n = 0; n < gpu->slice_count; n++) {
    if (gpu->slices[n].index >= count) count = gpu->slices[n].index + 1;
  }
  return count;
}

EXPORT Status nvmlDeviceGetMigDeviceHandleByIndex(Device *device, unsigned index, Device **out) {
  BEGIN_ON(device);
  for (unsigned n = 0; n < gpu->slice_count; n++) {
    if (gpu->slices[n].index != index) continue;
    *out = handle_of(device->gpu, n);
    return SUCCESS;
  }
  return index < index_count(gpu) ? NOT_FOUND : INVALID_ARGUMENT;
}

static Attributes attributes_of(const Slice *slice) {
  return (Attributes){
      .sms = slice->sms,
      .gpu_instance_slices = slice->gpu_instance_slices,
      .compute_instance_slices = slice->compute_instance_slices,
      .megabytes = slice->memory_total / (1 << 20),
  };
}

GETTER(nvmlDeviceGetMaxMigDeviceCount, unsigned, true, index_count(gpu))
GETTER(nvmlDeviceGetGpuInstanceId, unsigned, slice, slice->gpu_instance)
GETTER(nvmlDeviceGetComputeInstanceId, unsigned, slice, slice->compute_instance)
GETTER(nvmlDeviceGetAttributes_v2, Attributes, slice, attributes_of(slice))
