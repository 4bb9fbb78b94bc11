// Starting up, in both ways, and the core API.
#include "machine.h"
#include <stdlib.h>
#include <string.h>

static Device cores[] = {{INTEGRATED, WHOLE, false}, {CARD, WHOLE, false}, {NPU, WHOLE, false}};
static Device tiles[] = {{CARD, 0, false}, {CARD, 1, false}};
static Device sysmans[] = {{INTEGRATED, WHOLE, true}, {CARD, WHOLE, true}};
static bool by_zes_init, by_variable, has_core;
static int the_driver;

static ze_result_t init(ze_init_flags_t flags) {
  CHECK(enter(__func__));
  CHECK(enter("core_init"));
  has_core = true;
  by_variable = getenv("ZES_ENABLE_SYSMAN");
  return by_variable && by_zes_init ? ZE_RESULT_ERROR_UNINITIALIZED : ZE_RESULT_SUCCESS;
}

static ze_result_t sysman_init(uint32_t flags) {
  CHECK(enter("init"));
  if (getenv("ZES_ENABLE_SYSMAN")) return ZE_RESULT_ERROR_UNINITIALIZED;
  by_zes_init = true;
  return ZE_RESULT_SUCCESS;
}

ze_result_t check_sysman_handle(const Device *device) {
  bool is_valid = device->is_sysman ? by_zes_init : by_variable;
  return is_valid && by_zes_init != by_variable ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED;
}

static ze_result_t sysman_drivers(uint32_t *count, zes_driver_handle_t *out) {
  if (!by_zes_init) return ZE_RESULT_ERROR_UNINITIALIZED;
  return give_handles(count, out, (void *[]){&the_driver}, 1);
}

static ze_result_t drivers(uint32_t *count, ze_driver_handle_t *out) {
  if (!has_core) return ZE_RESULT_ERROR_UNINITIALIZED;
  return give_handles(count, out, (void *[]){&the_driver}, 1);
}

static ze_result_t api_version(ze_driver_handle_t driver, ze_api_version_t *out) {
  CHECK(enter(__func__));
  *out = is_set("old-driver") ? ZE_API_VERSION_1_1 : ZE_API_VERSION_1_3;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t driver_properties(ze_driver_handle_t driver, ze_driver_properties_t *out) {
  EXPECT(out, ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES);
  out->driverVersion = 1 << 24 | 3 << 16 | 26241;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t extensions(ze_driver_handle_t driver, uint32_t *count,
                              ze_driver_extension_properties_t *out) {
  *count = 0;
  return ZE_RESULT_SUCCESS;
}

// Unless it is told otherwise, the real driver lists each tile as a device.
static ze_result_t devices(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *out) {
  const char *hierarchy = getenv("ZE_FLAT_DEVICE_HIERARCHY");
  if (!hierarchy || strcmp(hierarchy, "COMPOSITE"))
    return give_handles(count, out, (void *[]){&cores[0], &tiles[0], &tiles[1]}, 3);
  if (getenv("ZE_AFFINITY_MASK")) return give_handles(count, out, (void *[]){&cores[0]}, 1);
  // The two APIs need not agree on an order.
  if (by_zes_init) return give_handles(count, out, (void *[]){&cores[2], &cores[1], &cores[0]}, 3);
  return give_handles(count, out, (void *[]){&cores[0], &cores[2], &cores[1]}, 3);
}

static ze_result_t sysman_devices(zes_driver_handle_t driver, uint32_t *count,
                                  zes_device_handle_t *out) {
  return give_handles(count, out, (void *[]){&sysmans[0], &sysmans[1]}, COUNT(sysmans));
}

#define CORE_DEVICE(handle) \
  const Device *device = (Device *)(handle); \
  CHECK(enter(__func__)); \
  if (device->is_sysman) return ZE_RESULT_ERROR_INVALID_ARGUMENT

static ze_result_t subdevices(ze_device_handle_t handle, uint32_t *count, ze_device_handle_t *out) {
  CORE_DEVICE(handle);
  return give_handles(count, out, (void *[]){&tiles[0], &tiles[1]}, device->id == CARD ? 2 : 0);
}

void describe(const Device *device, ze_device_properties_t *out) {
  static const char *names[] = {"Intel(R) Iris(R) Plus Graphics 655 [0x3ea5]",
                                "Intel(R) Data Center GPU Max 1550", "Intel(R) AI Boost"};
  bool is_card = device->id == CARD;
  *out = (ze_device_properties_t){
      .stype = out->stype,
      .type = device->id == NPU ? ZE_DEVICE_TYPE_VPU : ZE_DEVICE_TYPE_GPU,
      .vendorId = 0x8086,
      .deviceId = is_card ? 0xbd5 : 0x3ea5,
      .flags = is_card ? 0 : ZE_DEVICE_PROPERTY_FLAG_INTEGRATED,
      .coreClockRate = is_card ? 1600 : 1200,
      .maxMemAllocSize = is_card ? 60 * GIB : 4 * GIB,
      .maxHardwareContexts = 65536,
      .maxCommandQueuePriority = 2,
      .numThreadsPerEU = is_card ? 8 : 7,
      .physicalEUSimdWidth = device->is_sysman ? 0 : is_card ? 16 : 8,
      .numEUsPerSubslice = 8,
      .numSubslicesPerSlice = is_card ? 64 : 6,
      .numSlices = is_card && device->tile == WHOLE ? 2 : 1,
      .timerResolution = out->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 12500000 : 80,
      .timestampValidBits = 36,
      .kernelTimestampValidBits = 32,
      .uuid.id = {0xa0 + device->id, 0x80, 0x86, [15] = device->tile + 1},
  };
  strcpy(out->name, names[device->id]);
}

static ze_result_t properties(ze_device_handle_t handle, ze_device_properties_t *out) {
  CORE_DEVICE(handle);
  if (out->stype != ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2) {
    EXPECT(out, ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  }
  describe(device, out);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t compute(ze_device_handle_t handle, ze_device_compute_properties_t *out) {
  CORE_DEVICE(handle);
  EXPECT(out, ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES);
  *out = (ze_device_compute_properties_t){
      out->stype, NULL, 1024, 512, 256, 128, UINT32_MAX, 65535, 4095, 128 << 10, 2, {16, 32}};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t module(ze_device_handle_t handle, ze_device_module_properties_t *out) {
  CORE_DEVICE(handle);
  EXPECT(out, ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES);
  out->spirvVersionSupported = ZE_MAKE_VERSION(1, 2);
  out->flags = ZE_DEVICE_MODULE_FLAG_FP16 | ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS;
  out->fp16flags = ZE_DEVICE_FP_FLAG_DENORM | ZE_DEVICE_FP_FLAG_ROUND_TO_ZERO;
  out->fp32flags = ZE_DEVICE_FP_FLAG_INF_NAN | ZE_DEVICE_FP_FLAG_FMA;
  out->fp64flags = ZE_DEVICE_FP_FLAG_SOFT_FLOAT;
  out->maxArgumentsSize = 2048;
  out->printfBufferSize = 4 * MIB;
  out->nativeKernelSupported = (ze_native_kernel_uuid_t){{0x0f, [15] = 0xab}};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t memories(ze_device_handle_t handle, uint32_t *count,
                            ze_device_memory_properties_t *out) {
  CORE_DEVICE(handle);
  *count = 1;
  if (!out) return ZE_RESULT_SUCCESS;
  EXPECT(out, ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES);
  bool is_card = device->id == CARD;
  out->maxClockRate = is_card ? 3200 : 0;
  out->maxBusWidth = 64;
  out->totalSize = is_card ? 120 * GIB : 24 * GIB;
  strcpy(out->name, is_card ? "HBM" : "DDR");
  return ZE_RESULT_SUCCESS;
}

EXPORT ze_result_t zeGetGlobalProcAddrTable(ze_api_version_t version, ze_global_dditable_t *table) {
  table->pfnInit = init;
  return ZE_RESULT_SUCCESS;
}

EXPORT ze_result_t zeGetDriverProcAddrTable(ze_api_version_t version, ze_driver_dditable_t *table) {
  table->pfnGet = drivers;
  table->pfnGetApiVersion = api_version;
  table->pfnGetProperties = driver_properties;
  table->pfnGetExtensionProperties = extensions;
  return ZE_RESULT_SUCCESS;
}

EXPORT ze_result_t zeGetDeviceProcAddrTable(ze_api_version_t version, ze_device_dditable_t *table) {
  table->pfnGet = devices;
  table->pfnGetSubDevices = subdevices;
  table->pfnGetProperties = properties;
  table->pfnGetComputeProperties = compute;
  table->pfnGetModuleProperties = module;
  table->pfnGetMemoryProperties = memories;
  return ZE_RESULT_SUCCESS;
}

// The headers of API 1.4 lack the entries that came with zesInit, so these are set by position.
EXPORT ze_result_t zesGetGlobalProcAddrTable(ze_api_version_t version, void **table) {
  table[0] = is_set("old-driver") ? NULL : sysman_init;
  return ZE_RESULT_SUCCESS;
}

EXPORT ze_result_t zesGetDriverProcAddrTable(ze_api_version_t version, zes_driver_dditable_t *table) {
  if (version >= ZE_MAKE_VERSION(1, 5)) ((void **)table)[2] = sysman_drivers;
  return ZE_RESULT_SUCCESS;
}

void add_sysman_device_list(ze_api_version_t version, zes_device_dditable_t *table) {
  if (version >= ZE_MAKE_VERSION(1, 5)) ((void **)&table->pfnSetEccState)[1] = sysman_devices;
}
