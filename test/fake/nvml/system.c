// Starting the library, and finding its GPUs.
#include "call.h"
#include <fcntl.h>

#define ALIAS(name, of) EXPORT __typeof__(of) name __attribute__((alias(#of)))

EXPORT Status nvmlInit_v2(void) {
  BEGIN(0);
  if (scenario.holds_device_file) open(scenario_file("nvidiactl"), O_RDONLY | O_CLOEXEC);
  return SUCCESS;
}
ALIAS(nvmlInit, nvmlInit_v2);

EXPORT Status nvmlShutdown(void) { return SUCCESS; }

EXPORT const char *nvmlErrorString(Status status) { return status ? "Fake error" : "Success"; }

EXPORT Status nvmlSystemGetDriverVersion(char *out, unsigned room) {
  BEGIN(0);
  return copy_text(out, room, "%s", scenario.driver_version);
}

EXPORT Status nvmlSystemGetCudaDriverVersion(int *out) {
  BEGIN(0);
  *out = 13000;
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetCount_v2(unsigned *out) {
  BEGIN(0);
  *out = scenario.gpu_count;
  return SUCCESS;
}
ALIAS(nvmlDeviceGetCount, nvmlDeviceGetCount_v2);

EXPORT Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device **out) {
  if (index >= MOST_GPUS) return INVALID_ARGUMENT;
  BEGIN(handle_of(index, -1));
  *out = handle_of(index, -1);
  return SUCCESS;
}
ALIAS(nvmlDeviceGetHandleByIndex, nvmlDeviceGetHandleByIndex_v2);
