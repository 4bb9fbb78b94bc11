// The numbered fields.
#include "call.h"
#include "costs.h"
#include "load.h"

enum {
  RETIREMENT_PENDING = 31,
  MEMORY_TEMPERATURE = 82,
  NVLINK_COUNT = 91,
  NVLINK_TX_KIB = 138,
  NVLINK_RX_KIB = 139,
  NVLINK_REPLAYS = 161,
  NVLINK_RECOVERIES = 162,
  NVLINK_STATE = 165,
  PCIE_TX_BYTES = 197,
  PCIE_RX_BYTES = 198,
  RECOVERY_ACTION = 230,
};
enum { UINT32 = 1, UINT64 = 3 };

// The bytes that one of a GPU's four totals has counted, from a start that 32 bits cannot hold.
static uint64_t bytes_moved(const Gpu *gpu, int which, double mib_per_s) {
  static struct { double until_s, bytes, resets; } meters[MOST_GPUS][4];
  __typeof__(**meters) *meter = &meters[gpu - scenario.gpus][which];
  if (!meter->until_s) meter->bytes = 1ull << 45;
  if (meter->resets != gpu->counterResets) meter->bytes = 0;
  meter->bytes += (call_time_s - meter->until_s) * mib_per_s * (1 << 20);
  meter->until_s = call_time_s;
  meter->resets = gpu->counterResets;
  return meter->bytes;
}

// Only the member of the union that the type names is written, so the rest holds rubbish.
static Status narrow(FieldValue *field, uint32_t value) {
  field->type = UINT32;
  field->value = 0xdeadbeefull << 32 | value;
  return SUCCESS;
}

static Status nvlink_total(const Gpu *gpu, FieldValue *field, int which, double mib_per_s) {
  if (!gpu->nvlinks) return NOT_SUPPORTED;
  const unsigned share = field->scope == UINT32_MAX ? 1 : gpu->nvlinks;
  field->type = UINT64;
  field->value = bytes_moved(gpu, which, mib_per_s) / 1024 / share;
  return SUCCESS;
}

static bool is_up(const Gpu *gpu, unsigned link) { return link < gpu->nvlinks - gpu->nvlinksDown; }

static Status answer(const Gpu *gpu, FieldValue *field) {
  if (field->id >= scenario.first_unknown_field) return INVALID_ARGUMENT;
  pay_for_field(field->id);
  switch (field->id) {
  case RETIREMENT_PENDING:
    return gpu->pageRetirement < 0 ? NOT_SUPPORTED : narrow(field, gpu->pageRetirement);
  case MEMORY_TEMPERATURE:
    return narrow(field, reading(gpu, TEMP_C) + 8);
  case NVLINK_COUNT:
    return narrow(field, gpu->nvlinks);
  case NVLINK_TX_KIB:
    return nvlink_total(gpu, field, 0, gpu->nvlinkTx);
  case NVLINK_RX_KIB:
    return nvlink_total(gpu, field, 1, gpu->nvlinkRx);
  case NVLINK_REPLAYS:
    return narrow(field, gpu->nvlinkReplays);
  case NVLINK_RECOVERIES:
    return narrow(field, 0);
  case NVLINK_STATE:
    return narrow(field, is_up(gpu, field->scope));
  case PCIE_TX_BYTES:
    return narrow(field, bytes_moved(gpu, 2, gpu->pcieTx));
  case PCIE_RX_BYTES:
    return narrow(field, bytes_moved(gpu, 3, gpu->pcieRx));
  case RECOVERY_ACTION:
    return narrow(field, gpu->recoveryAction);
  default:
    return NOT_SUPPORTED;
  }
}

EXPORT Status nvmlDeviceGetFieldValues(Device *device, int count, FieldValue *fields) {
  BEGIN_ON(device);
  for (int n = 0; n < count; n++) fields[n].status = answer(gpu, &fields[n]);
  return SUCCESS;
}

EXPORT Status nvmlDeviceGetNvLinkState(Device *device, unsigned link, unsigned *out) {
  BEGIN_ON(device);
  *out = is_up(gpu, link);
  return link < gpu->nvlinks ? SUCCESS : INVALID_ARGUMENT;
}

EXPORT Status nvmlDeviceGetNvLinkRemoteDeviceType(Device *device, unsigned link, unsigned *out) {
  BEGIN_ON(device);
  *out = gpu->hasNvswitch ? 2 : 0;
  return is_up(gpu, link) ? SUCCESS : NOT_SUPPORTED;
}
