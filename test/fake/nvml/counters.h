// The totals that GPM samples. Like the hardware's they are unsigned, so a reset wraps a
// difference.
#pragma once
#include "load.h"

typedef struct {
  int64_t row;
  uint64_t rows;
  // Elapsed cycles, active cycles or the sum of a rate, by column.
  uint64_t total[COLUMNS];
} Counters;

// The counters as last latched. `slice` is null for the whole GPU.
Counters read_counters(const Gpu *gpu, const Slice *slice);
double mean_between(const Counters *older, const Counters *newer, Column column);

// Called before and after the scenario changes, so that each load counts for its own time.
void settle_counters(void);
void resume_counters(void);
