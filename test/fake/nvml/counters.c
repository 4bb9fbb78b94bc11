#include "counters.h"
#include <math.h>
#include <string.h>

// Fine enough that rounding stays far below anything a test looks at.
#define SCALE 1e7

static struct {
  Counters whole, slices[MOST_SLICES];
  double resets, layout;
  bool has_started;
} state[MOST_GPUS];

// The cycles of which a column is a share; or COLUMNS for a rate, which is a plain mean.
static Column clock_of(Column column) {
  if (column == DRAM || column == PCIE_TX || column == PCIE_RX) return COLUMNS;
  return column == GRAPHICS ? SYS_CYCLES : SM_MCYCLES;
}

static void add_row(Counters *counters, const Row *row) {
  counters->rows++;
  counters->total[SM_MCYCLES] += llround(SCALE * row->at[SM_MCYCLES]);
  counters->total[SYS_CYCLES] += llround(SCALE * row->at[SYS_CYCLES]);
  for (Column column = GRAPHICS; column <= PCIE_RX; column++) {
    const double weight = clock_of(column) == COLUMNS ? 1 : row->at[clock_of(column)] / 100;
    counters->total[column] += llround(SCALE * weight * row->at[column]);
  }
}

Counters read_counters(const Gpu *gpu, const Slice *slice) {
  const int index = gpu - scenario.gpus;
  Counters *counters = slice ? &state[index].slices[slice - gpu->slices] : &state[index].whole;
  for (const int64_t visible = visible_row(gpu); counters->row < visible;) {
    const Row row = row_at(gpu, slice, ++counters->row);
    add_row(counters, &row);
  }
  return *counters;
}

double mean_between(const Counters *older, const Counters *newer, Column column) {
  const double sum = newer->total[column] - older->total[column];
  const Column clock = clock_of(column);
  if (clock == COLUMNS) {
    const uint64_t rows = newer->rows - older->rows;
    return rows ? sum / SCALE / rows : column == DRAM ? NAN : 0;
  }
  const uint64_t cycles = newer->total[clock] - older->total[clock];
  return cycles ? 100 * sum / cycles : 0;
}

void settle_counters(void) {
  for (const Gpu *gpu = scenario.gpus; gpu < scenario.gpus + scenario.gpu_count; gpu++) {
    read_counters(gpu, NULL);
    for (unsigned n = 0; n < gpu->slice_count; n++) read_counters(gpu, &gpu->slices[n]);
  }
}

// A machine has been up for a while, so that a reset takes its counters below any sample.
static void start_counters(Counters *counters) {
  for (int column = 0; column < COLUMNS; column++) counters->total[column] = 1ull << 50;
}

void resume_counters(void) {
  for (unsigned index = 0; index < scenario.gpu_count; index++) {
    const Gpu *gpu = &scenario.gpus[index];
    if (gpu->counterResets != state[index].resets) memset(&state[index], 0, sizeof *state);
    if (gpu->layout != state[index].layout) memset(state[index].slices, 0, sizeof state->slices);
    if (!state[index].has_started) start_counters(&state[index].whole);
    state[index].has_started = true;
    state[index].resets = gpu->counterResets;
    state[index].layout = gpu->layout;
    state[index].whole.row = visible_row(gpu);
    for (int n = 0; n < MOST_SLICES; n++) state[index].slices[n].row = state[index].whole.row;
  }
}
