#include "load.h"
#include "call.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LATCH_S 0.1

typedef struct Trace {
  char *path;
  Row *rows;
  int64_t length;
  struct Trace *next;
} Trace;

const Trace *load_trace(const char *path) {
  static Trace *loaded;
  for (Trace *trace = loaded; trace; trace = trace->next) {
    if (!strcmp(trace->path, path)) return trace;
  }
  char line[1024];
  FILE *file = fopen(path, "re");
  if (!file || !fgets(line, sizeof line, file)) abort();
  Trace *trace = malloc(sizeof *trace);
  *trace = (Trace){.path = strdup(path), .next = loaded};
  while (fgets(line, sizeof line, file)) {
    trace->rows = realloc(trace->rows, ++trace->length * sizeof(Row));
    char *cell = line;
    for (int column = 0; column < COLUMNS; column++, cell++) {
      trace->rows[trace->length - 1].at[column] = strtod(cell, &cell);
    }
  }
  fclose(file);
  return loaded = trace;
}

int64_t visible_row(const Gpu *gpu) {
  const double seconds = call_time_s + gpu->offsetMs / 1000;
  const Trace *trace = gpu->trace;
  if (!trace) return seconds / LATCH_S;

  const double first_s = trace->rows[0].at[VISIBLE_S];
  const double loop_s = trace->rows[trace->length - 1].at[VISIBLE_S] - first_s + LATCH_S;
  const int64_t loops = seconds / loop_s;
  int64_t visible = 0, hidden = trace->length;
  while (hidden - visible > 1) {
    const int64_t middle = (visible + hidden) / 2;
    if (trace->rows[middle].at[VISIBLE_S] - first_s <= seconds - loops * loop_s)
      visible = middle;
    else
      hidden = middle;
  }
  return loops * trace->length + visible;
}

static void set_activity(Row *row, double sm, double graphics) {
  row->at[SM] = sm;
  row->at[OCCUPANCY] = sm / 2;
  row->at[INTEGER] = sm / 40;
  // With no arithmetic and no traffic at all, it would be a wait for a peer.
  row->at[FP16] = sm > 0 ? 0.001 : 0;
  row->at[GRAPHICS] = row->at[GPU_UTIL] = graphics;
}

static Row steady_row(const Gpu *gpu, int64_t number) {
  const int64_t every = gpu->falseZeroEvery;
  const double latches = !every ? 1 : number % every == 0 ? 0 : number % every == 1 ? 2 : 1;
  Row row = {{
      [LATCHES] = latches,
      [SM_MCYCLES] = latches * gpu->clockMhz * LATCH_S,
      [SYS_CYCLES] = latches,
      [TENSOR] = gpu->tensor,
      [HMMA] = gpu->tensor,
      [FP32] = gpu->fp32,
      [DRAM] = latches * gpu->dram,
      [PCIE_TX] = latches * 9,
      [PCIE_RX] = latches * 7,
      [SM_MHZ] = gpu->clockMhz,
      [MEM_MHZ] = 2619,
      [POWER_MW] = gpu->powerWatts * 1000,
      [TEMP_C] = gpu->temperature,
      [REASONS] = gpu->clockEventMask,
      [MEM_USED] = gpu->memoryUsed,
  }};
  set_activity(&row, gpu->steady, gpu->graphics);
  return row;
}

Row row_at(const Gpu *gpu, const Slice *slice, int64_t number) {
  Row row = gpu->trace ? gpu->trace->rows[number % gpu->trace->length] : steady_row(gpu, number);
  if (slice && !isnan(slice->steady)) set_activity(&row, slice->steady, slice->steady ? 100 : 0);
  return row;
}

double reading(const Gpu *gpu, Column column) {
  return row_at(gpu, NULL, visible_row(gpu)).at[column];
}
