// The processes on a GPU, and their share of it.
#include "processes.h"
#include "costs.h"
#include <string.h>

static Status finish_list(unsigned *count, unsigned found) {
  const unsigned room = *count;
  *count = found;
  return found > room ? INSUFFICIENT_SIZE : SUCCESS;
}

Status list_processes(const Device *device, List list, unsigned entry_size, unsigned *count,
                      char *entries) {
  const Gpu *gpu = &scenario.gpus[device->gpu];
  unsigned found = 0;
  for (unsigned n = 0; n < gpu->process_count; n++) {
    const Process *process = &gpu->processes[n];
    if (!(process->lists & list)) continue;
    if (device->slice >= 0 && process->slice != device->slice) continue;
    const Slice *slice = process->slice < 0 ? NULL : &gpu->slices[process->slice];
    const ProcessEntry entry = {
        .pid = process->pid,
        .memory = process->memory,
        .gpu_instance = slice ? slice->gpu_instance : NO_INSTANCE,
        .compute_instance = slice ? slice->compute_instance : NO_INSTANCE,
    };
    if (entries && found < *count) memcpy(entries + found * entry_size, &entry, entry_size);
    found++;
  }
  return finish_list(count, found);
}

PROCESS_LISTS(, 16)
PROCESS_LISTS(_v2, 24)

// Like some real drivers, it gives old samples whatever time the caller says that it last saw.
EXPORT Status nvmlDeviceGetProcessUtilization(Device *device, ProcessSample *samples,
                                              unsigned *count,
                                              __attribute__((unused)) uint64_t last_seen_us) {
  BEGIN_ON(device);
  if (gpu->isMigOn) return NOT_SUPPORTED;
  const uint64_t unix_us = 1e6 * seconds_on(CLOCK_REALTIME) - 1000 * gpu->sampleAgeMs;
  if (!samples) *count = 0;
  unsigned found = 0;
  for (unsigned n = 0; n < gpu->process_count; n++) {
    const Process *process = &gpu->processes[n];
    for (int repeat = 0; process->sm && repeat < gpu->sampleRepeats; repeat++, found++) {
      if (found >= *count) continue;
      samples[found] = (ProcessSample){.pid = process->pid, .unix_us = unix_us, .sm = process->sm};
    }
  }
  return found ? finish_list(count, found) : NOT_FOUND;
}
