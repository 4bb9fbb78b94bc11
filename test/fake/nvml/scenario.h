// The machine that the fake pretends to be. scenario.ts says what each setting
// means.
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { MOST_GPUS = 64, MOST_SLICES = 32, MOST_FAULTS = 64, MOST_XIDS = 1024, LONGEST_TEXT = 96 };

// clang-format off
#define GPU_NUMBERS(X) \
  X(offsetMs) X(steady) X(graphics) X(tensor) X(fp32) X(dram) X(clockMhz) X(maxClockMhz) \
  X(falseZeroEvery) X(memoryTotal) X(memoryUsed) X(powerWatts) X(powerLimitWatts) X(temperature) \
  X(fanPercent) X(clockEventMask) X(eccUncorrected) X(eccCorrected) X(rowRemapPending) \
  X(rowRemapFailed) X(pageRetirement) X(recoveryAction) X(hasGpm) X(gpmStatus) X(hasFixedAnswer) \
  X(fixedAnswer) X(counterResets) X(isMigOn) X(layout) X(isStreaming) X(sampleAgeMs) \
  X(sampleRepeats) X(major) X(minor) X(cores) X(memoryBusBits) X(encoder) X(decoder) \
  X(pcieGeneration) X(pcieWidth) X(pcieMaxGeneration) X(pcieMaxWidth) X(pcieTx) X(pcieRx) \
  X(nvlinks) X(nvlinkTx) X(nvlinkRx) X(uuidNumber) X(sickUntilStart) X(pcieReplays) \
  X(nvlinksDown) X(nvlinkReplays) X(hasNvswitch) X(remappedCorrected) X(remappedUncorrected) \
  X(fabricState) X(fabricStatus) X(computeMode) X(repairPending)
// clang-format on

typedef struct {
  unsigned index, gpu_instance, compute_instance, gpu_instance_slices, compute_instance_slices, sms;
  double memory_total, memory_used;
  // NaN to follow the parent's load.
  double steady;
  char profile[32];
} Slice;

typedef struct {
  unsigned pid, lists, sm;
  uint64_t memory;
  // A position in the GPU's slices, or -1.
  int slice;
} Process;

typedef struct {
#define MEMBER(name) double name;
  GPU_NUMBERS(MEMBER)
#undef MEMBER
  char name[LONGEST_TEXT];
  const struct Trace *trace;
  Slice slices[MOST_SLICES];
  Process *processes;
  unsigned short xids[MOST_XIDS];
  unsigned slice_count, process_count, xid_count;
} Gpu;

typedef struct {
  char calls[64], action[16];
  int gpu, spares_slices, amount;
} Fault;

typedef struct {
  char driver_version[32];
  unsigned has_journal, burns_cpu, holds_device_file, v3_entry_size, first_unknown_field;
  unsigned random_seed, random_status;
  double random_rate;
  Fault faults[MOST_FAULTS];
  Gpu gpus[MOST_GPUS];
  unsigned fault_count, gpu_count;
} Scenario;

extern Scenario scenario;

// The path of a file beside the scenario. It is valid until the next call.
const char *scenario_file(const char *name);
// Reads the scenario again if it has changed. False if there is none.
bool refresh_scenario(void);
