// Xid events. Each GPU's list only grows, and a set gets those added after it was registered.
#include "call.h"
#include <stdlib.h>
#include <unistd.h>

enum { XID_EVENT = 8 };

typedef struct {
  Device *device;
  unsigned delivered, start;
} EventSet;

EXPORT Status nvmlEventSetCreate(EventSet **out) {
  BEGIN(0);
  *out = calloc(1, sizeof **out);
  (*out)->start = library_starts;
  return SUCCESS;
}

EXPORT Status nvmlEventSetFree(EventSet *set) {
  BEGIN(0);
  free(set);
  return SUCCESS;
}

EXPORT Status nvmlDeviceRegisterEvents(Device *device, uint64_t types, EventSet *set) {
  BEGIN_ON(device);
  if (types != XID_EVENT) return NOT_SUPPORTED;
  set->device = device;
  set->delivered = gpu->xid_count;
  return SUCCESS;
}

// It answers for a GPU that is lost, too.
EXPORT Status nvmlEventSetWait_v2(EventSet *set, EventData *out, unsigned timeout_ms) {
  BEGIN(0);
  // A set does not outlive the library's start.
  if (set->start != library_starts) abort();
  const Gpu *gpu = set->device ? &scenario.gpus[set->device->gpu] : 0;
  if (!gpu || set->delivered >= gpu->xid_count) {
    if (timeout_ms) usleep(1000 * timeout_ms);
    return TIMEOUT;
  }
  *out = (EventData){set->device, XID_EVENT, gpu->xids[set->delivered++], NO_INSTANCE, NO_INSTANCE};
  return SUCCESS;
}
