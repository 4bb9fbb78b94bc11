// What a GPU does in each 100 ms: a row of a looping trace, or of a steady load.
#pragma once
#include "scenario.h"

// The columns of a trace, in order.
typedef enum {
  VISIBLE_S,
  LATCHES,
  SM_MCYCLES,
  SYS_CYCLES,
  GRAPHICS,
  SM,
  OCCUPANCY,
  INTEGER,
  TENSOR,
  DFMA,
  HMMA,
  IMMA,
  DRAM,
  FP64,
  FP32,
  FP16,
  PCIE_TX,
  PCIE_RX,
  SM_MHZ,
  MEM_MHZ,
  POWER_MW,
  TEMP_C,
  REASONS,
  GPU_UTIL,
  MEM_USED,
  COLUMNS
} Column;

typedef struct {
  double at[COLUMNS];
} Row;

const struct Trace *load_trace(const char *path);
// Rows are numbered on through every loop of a trace.
int64_t visible_row(const Gpu *gpu);
// `slice` is null for the whole GPU.
Row row_at(const Gpu *gpu, const Slice *slice, int64_t number);
double reading(const Gpu *gpu, Column column);
