// What every exported call goes through: the driver's lock, its count, its cost and its faults.
#pragma once
#include "abi.h"
#include "scenario.h"

// What a handle points to. `slice` is a position in the GPU's slices, or -1 for the whole GPU.
typedef struct {
  int gpu, slice;
} Device;

// Seconds from the first call to the current one.
extern double call_time_s;
extern unsigned library_starts;

Device *handle_of(int gpu, int slice);
Status begin_call(const char *name, const Device *device);
void end_call(const Status *status);
Status copy_text(char *out, unsigned room, const char *format, ...);

#define BEGIN(device)                                                                              \
  __attribute__((cleanup(end_call))) const Status fault = begin_call(__func__, device);            \
  if (fault) return fault

// Also declares `gpu`, and `slice`, which is null unless the handle is a MIG device's.
#define BEGIN_ON(device)                                                                           \
  BEGIN(device);                                                                                   \
  __attribute__((unused)) const Gpu *gpu = &scenario.gpus[device->gpu];                            \
  __attribute__((unused)) const Slice *slice = device->slice < 0 ? 0 : &gpu->slices[device->slice]

// Defines a call that writes one number.
#define GETTER(name, type, is_supported, value)                                                    \
  EXPORT Status name(Device *device, type *out) {                                                  \
    BEGIN_ON(device);                                                                              \
    if (!(is_supported)) return NOT_SUPPORTED;                                                     \
    *out = (value);                                                                                \
    return SUCCESS;                                                                                \
  }
