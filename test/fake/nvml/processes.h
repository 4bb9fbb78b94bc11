#pragma once
#include "call.h"

typedef enum { COMPUTE_LIST = 1, GRAPHICS_LIST = 2, MPS_LIST = 4 } List;

Status list_processes(const Device *device, List list, unsigned entry_size, unsigned *count,
                      char *entries);

#define PROCESS_LIST(name, list, entry_size)                                                       \
  EXPORT Status name(Device *device, unsigned *count, char *entries) {                             \
    BEGIN(device);                                                                                 \
    return list_processes(device, list, entry_size, count, entries);                               \
  }

// Defines one version of the three lists.
#define PROCESS_LISTS(suffix, entry_size)                                                          \
  PROCESS_LIST(nvmlDeviceGetComputeRunningProcesses##suffix, COMPUTE_LIST, entry_size)             \
  PROCESS_LIST(nvmlDeviceGetGraphicsRunningProcesses##suffix, GRAPHICS_LIST, entry_size)           \
  PROCESS_LIST(nvmlDeviceGetMPSComputeRunningProcesses##suffix, MPS_LIST, entry_size)
