// The part of NVML's binary interface that the fake speaks, declared without NVIDIA's header.
#pragma once
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))

typedef enum {
  SUCCESS = 0,
  INVALID_ARGUMENT = 2,
  NOT_SUPPORTED = 3,
  NOT_FOUND = 6,
  INSUFFICIENT_SIZE = 7,
  DRIVER_NOT_LOADED = 9,
  TIMEOUT = 10,
  WRONG_STRUCT_VERSION = 25,
} Status;

#define VERSION_OF(type, version) (sizeof(type) | (version) << 24)
#define NO_INSTANCE UINT32_MAX
enum { MEMORY_CLOCK = 2 };

typedef struct {
  uint64_t total, free, used;
} Memory;

typedef struct {
  uint32_t version;
  uint64_t total, reserved, free, used;
} MemoryV2;

typedef struct {
  uint32_t version, sensor;
  int32_t celsius;
} Temperature;

typedef struct {
  unsigned version;
  unsigned char cluster[16];
  unsigned status, clique;
  unsigned char state;
  unsigned health;
} FabricInfo;

typedef struct {
  unsigned version, channel, tpc;
} RepairStatus;

typedef struct {
  char short_bus_id[16];
  uint32_t domain, bus, device, device_id, subsystem_id;
  char bus_id[32];
} PciInfo;

typedef struct {
  uint32_t id, scope;
  int64_t timestamp, latency;
  uint32_t type, status;
  uint64_t value;
} FieldValue;

typedef struct {
  uint32_t sms, shared_engines[5], gpu_instance_slices, compute_instance_slices;
  uint64_t megabytes;
} Attributes;

typedef struct {
  void *device;
  uint64_t type, data;
  uint32_t gpu_instance, compute_instance;
} EventData;

// Each version of the process lists uses a longer head of this.
typedef struct {
  uint32_t pid;
  uint64_t memory;
  uint32_t gpu_instance, compute_instance;
  uint64_t protected_memory;
} ProcessEntry;

typedef struct {
  uint32_t pid;
  uint64_t unix_us;
  uint32_t sm, memory, encoder, decoder;
} ProcessSample;

typedef struct {
  uint32_t id, status;
  double value;
  const char *short_name, *long_name, *unit;
} MetricAnswer;

typedef struct {
  uint32_t version, count;
  struct Sample *older, *newer;
  MetricAnswer metrics[];
} MetricsRequest;
