// A Level Zero driver for a machine with an integrated GPU, a two-tile card and an NPU.
#pragma once
#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <stdbool.h>

#define MIB (1ull << 20)
#define GIB (1ull << 30)
#define WHOLE (-1)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EXPORT __attribute__((visibility("default")))

enum { INTEGRATED, CARD, NPU };

typedef struct {
  int id, tile;
  bool is_sysman;
} Device;

typedef enum { ENGINE, FREQUENCY, POWER, FIRMWARE, MEMORY, PORT, FAN, SENSOR } Kind;

// `value` is a busy share, MHz, watts, GiB in use, a percentage or degrees, as its kind has it.
typedef struct {
  Kind kind;
  int device, tile, type;
  double value;
} Part;

// Whether the file that FAKE_ZE names has this line. It is read afresh at every call.
bool is_set(const char *line);
// The number on a line `name=N`, or 0.
long setting(const char *name);
// Hangs, crashes or fails the call if the file says so.
ze_result_t enter(const char *call);
// The same, for a call that a card which is lost refuses.
ze_result_t enter_on(const char *call, int device);

#define CHECK(call) \
  do { \
    ze_result_t status = (call); \
    if (status) return status; \
  } while (0)
#define ENTER(device) CHECK(enter_on(__func__, device))
#define EXPECT(out, type) \
  if ((int)(out)->stype != (int)(type) || (out)->pNext) return ZE_RESULT_ERROR_INVALID_ARGUMENT

// Answers a call that sizes a list or fills it.
ze_result_t give_handles(uint32_t *count, void *out, void *const *handles, uint32_t available);
void describe(const Device *device, ze_device_properties_t *out);
// Refuses a handle from the way to start Sysman that is not in use.
ze_result_t check_sysman_handle(const Device *device);
void add_sysman_device_list(ze_api_version_t version, zes_device_dditable_t *table);
