// GPM's samples, and the metrics between two of them.
#include "call.h"
#include "costs.h"
#include "counters.h"
#include "journal.h"
#include <inttypes.h>
#include <stdlib.h>

typedef struct Sample {

  bool is_taken;
  Device device;
  Counters counters;
} Sample;

enum { FIRST_ID_PAST_RANGE = 210 };

static const Column COLUMN_OF_ID[FIRST_ID_PAST_RANGE] = {
    [1] = GRAPHICS, [2] = SM,    [3] = OCCUPANCY, [4] = INTEGER,  [5] = TENSOR,
    [6] = DFMA,     [7] = HMMA,  [9] = IMMA,      [10] = DRAM,    [11] = FP64,
    [12] = FP32,    [13] = FP16, [20] = PCIE_TX,  [21] = PCIE_RX,
};

static bool has_name(unsigned id) {
  return COLUMN_OF_ID[id] || (id >= 30 && id <= 37) || (id >= 40 && id <= 47) || id == 50 ||
         id == 51 || (id >= 60 && id <= 97) || id >= 100;
}

EXPORT Status nvmlGpmQueryDeviceSupport(Device *device, uint32_t version_and_answer[2]) {
  BEGIN_ON(device);
  if (version_and_answer[0] != 1) return WRONG_STRUCT_VERSION;
  version_and_answer[1] = gpu->hasGpm;
  return SUCCESS;
}

GETTER(nvmlGpmQueryIfStreamingEnabled, unsigned, gpu->hasGpm, gpu->isStreaming)

EXPORT Status nvmlGpmSampleAlloc(Sample **out) {
  BEGIN(0);
  *out = calloc(1, sizeof(Sample));
  count("allocated");
  return SUCCESS;
}

// The memory goes even where a fault makes the call fail, since no caller could do more.
EXPORT Status nvmlGpmSampleFree(Sample *sample) {
  free(sample);
  count("freed");
  BEGIN(0);
  return SUCCESS;
}

static Status take_sample(const Gpu *gpu, Device device, Counters counters, Sample *sample) {

  if (!gpu->hasGpm) return NOT_SUPPORTED;
  if (gpu->gpmStatus) return gpu->gpmStatus;
  *sample = (Sample){true, device, counters};
  record("{\"event\":\"sample\",\"gpu\":%d,\"slice\":%d,\"row\":%" PRId64 ",\"atMs\":%.1f}\n",
         device.gpu, device.slice, counters.row, 1000 * call_time_s);
  return SUCCESS;
}

EXPORT Status nvmlGpmSampleGet(Device *device, Sample *sample) {
  BEGIN_ON(device);
  return take_sample(gpu, *device, read_counters(gpu, slice), sample);
}

// A GPU instance counts for all of its compute instances together.
EXPORT Status nvmlGpmMigSampleGet(Device *device, unsigned gpu_instance, Sample *sample) {
  BEGIN_ON(device);
  Counters sum = {0};
  int first = -1;
  for (unsigned n = 0; n < gpu->slice_count; n++) {
    const Slice *part = &gpu->slices[n];
    if (part->gpu_instance != gpu_instance) continue;
    if (first < 0) first = n;
    const Counters counters = read_counters(gpu, part);
    sum.row = counters.row;
    sum.rows += counters.rows * part->compute_instance_slices;
    for (int column = 0; column < COLUMNS; column++) {
      sum.total[column] += counters.total[column] * part->compute_instance_slices;
    }
  }
  if (slice || first < 0) return INVALID_ARGUMENT;
  return take_sample(gpu, (Device){device->gpu, first}, sum, sample);
}

static void answer(const Sample *older, const Sample *newer, MetricAnswer *metric) {
  const unsigned id = metric->id;
  *metric = (MetricAnswer){.id = id};
  if (id == 0 || id >= FIRST_ID_PAST_RANGE) {
    metric->status = INVALID_ARGUMENT;
    return;
  }
  pay_for_metric(id);
  if (has_name(id)) metric->short_name = metric->long_name = "fake";
  metric->unit = "";
  if (!COLUMN_OF_ID[id]) return;

  const Gpu *gpu = &scenario.gpus[newer->device.gpu];
  metric->value = gpu->hasFixedAnswer
                      ? gpu->fixedAnswer
                      : mean_between(&older->counters, &newer->counters, COLUMN_OF_ID[id]);
  if (id != 1 && id != 10) return;
  record("{\"event\":\"evaluation\",\"gpu\":%d,\"slice\":%d,\"id\":%u,\"olderRow\":%" PRId64
         ",\"newerRow\":%" PRId64 ",\"unixMs\":%.1f}\n",
         newer->device.gpu, newer->device.slice, id, older->counters.row, newer->counters.row,
         1000 * seconds_on(CLOCK_REALTIME));
}

EXPORT Status nvmlGpmMetricsGet(MetricsRequest *request) {
  const Sample *older = request->older, *newer = request->newer;
  BEGIN(newer ? handle_of(newer->device.gpu, -1) : 0);
  if (request->version != 1) return WRONG_STRUCT_VERSION;
  if (!older || !newer || older == newer || !older->is_taken || !newer->is_taken ||
      request->count > FIRST_ID_PAST_RANGE) {
    return INVALID_ARGUMENT;
  }
  for (unsigned n = 0; n < request->count; n++) answer(older, newer, &request->metrics[n]);
  return SUCCESS;
}
