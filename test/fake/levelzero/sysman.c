#include "machine.h"
#include <string.h>
#include <time.h>
#include <unistd.h>

static Part parts[] = {
    {ENGINE, INTEGRATED, WHOLE, ZES_ENGINE_GROUP_RENDER_SINGLE, 0.3},
    {ENGINE, INTEGRATED, WHOLE, ZES_ENGINE_GROUP_COPY_SINGLE, 0.05},
    {FREQUENCY, INTEGRATED, WHOLE, ZES_FREQ_DOMAIN_GPU, 0},
    {POWER, INTEGRATED, WHOLE, 0, 7.5},
    {SENSOR, INTEGRATED, WHOLE, ZES_TEMP_SENSORS_GPU, 36},

    {ENGINE, CARD, 0, ZES_ENGINE_GROUP_COMPUTE_SINGLE, 0.2},
    {ENGINE, CARD, 0, ZES_ENGINE_GROUP_COMPUTE_SINGLE, 0.8},
    {ENGINE, CARD, 0, ZES_ENGINE_GROUP_ALL, 0.5}, // The mean of the engines, as on xe.
    {ENGINE, CARD, 1, ZES_ENGINE_GROUP_ALL, 0.4},
    {FREQUENCY, CARD, 0, ZES_FREQ_DOMAIN_MEMORY, 3200},
    {FREQUENCY, CARD, 0, ZES_FREQ_DOMAIN_GPU, 1400},
    {FREQUENCY, CARD, 1, ZES_FREQ_DOMAIN_GPU, 1600},
    {POWER, CARD, 0, 0, 250},
    {POWER, CARD, 1, 0, 150},
    {POWER, CARD, WHOLE, 0, 450},
    {FIRMWARE, CARD, WHOLE, 0, 0},
    {MEMORY, CARD, 0, ZES_MEM_TYPE_HBM, 10},
    {MEMORY, CARD, 1, ZES_MEM_TYPE_HBM, 2},
    {PORT, CARD, 1, 0, 0},
    {FAN, CARD, WHOLE, 0, 45},
    {SENSOR, CARD, WHOLE, ZES_TEMP_SENSORS_GLOBAL, 70},
    {SENSOR, CARD, 0, ZES_TEMP_SENSORS_GPU, 61},
    {SENSOR, CARD, 1, ZES_TEMP_SENSORS_GPU, 55},
    {SENSOR, CARD, 0, ZES_TEMP_SENSORS_MEMORY, 48},
};

#define DEVICE(handle) \
  const Device *device = (Device *)(handle); \
  CHECK(check_sysman_handle(device)); \
  ENTER(device->id)
#define PART(handle) \
  const Part *part = (Part *)(handle); \
  ENTER(part->device)
#define DESCRIBE_PART(handle, out, type) \
  PART(handle); \
  EXPECT(out, type); \
  out->onSubdevice = part->tile != WHOLE; \
  out->subdeviceId = part->tile == WHOLE ? 0 : part->tile
#define NEED_ROOT() \
  if (is_set("user")) return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS

#define LISTER(name, wanted, handle_type) \
  static ze_result_t name(zes_device_handle_t handle, uint32_t *count, handle_type *out) { \
    DEVICE(handle); \
    void *found[COUNT(parts)]; \
    uint32_t n = 0; \
    for (Part *part = parts; part < parts + COUNT(parts); part++) \
      if (part->kind == wanted && part->device == device->id) found[n++] = part; \
    return give_handles(count, out, found, n); \
  }
LISTER(engines, ENGINE, zes_engine_handle_t)
LISTER(frequencies, FREQUENCY, zes_freq_handle_t)
LISTER(powers, POWER, zes_pwr_handle_t)
LISTER(firmwares, FIRMWARE, zes_firmware_handle_t)
LISTER(modules, MEMORY, zes_mem_handle_t)
LISTER(ports, PORT, zes_fabric_port_handle_t)
LISTER(fans, FAN, zes_fan_handle_t)
LISTER(sensors, SENSOR, zes_temp_handle_t)

static uint64_t now_us(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000ull + now.tv_nsec / 1000;
}

// A counter that has run for long, until it is reset.
static uint64_t total_at(uint64_t time_us, const Part *part) {
  return (is_set("reset") ? 0 : 1ull << 50) + (uint64_t)(time_us * part->value);
}

static ze_result_t board(zes_device_handle_t handle, zes_device_properties_t *out) {
  DEVICE(handle);
  EXPECT(out, ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES);
  describe(device, &out->core);
  out->numSubdevices = device->id == CARD ? 2 : 0;
  strcpy(out->serialNumber, "S123");
  strcpy(out->boardNumber, "B456");
  strcpy(out->brandName, "Intel(R) Brand");
  strcpy(out->modelName, out->core.name);
  strcpy(out->vendorName, "Intel(R) Corporation");
  strcpy(out->driverVersion, "I915_23.10");
  return ZE_RESULT_SUCCESS;
}

static ze_result_t pci(zes_device_handle_t handle, zes_pci_properties_t *out) {
  DEVICE(handle);
  EXPECT(out, ZES_STRUCTURE_TYPE_PCI_PROPERTIES);
  bool is_card = device->id == CARD;
  out->address = is_card ? (zes_pci_address_t){0, 0x3a, 0, 0} : (zes_pci_address_t){0, 0, 2, 0};
  out->maxSpeed = is_card ? (zes_pci_speed_t){5, 16, 63 * GIB} : (zes_pci_speed_t){-1, -1, -1};
  return ZE_RESULT_SUCCESS;
}

// The caller is a client too. With `late`, a process starts between sizing the list and filling it.
static ze_result_t processes(zes_device_handle_t handle, uint32_t *count, zes_process_state_t *out) {
  DEVICE(handle);
  zes_process_state_t all[] = {
      {.processId = getpid()},
      {.processId = setting("pid"), .memSize = 770 * MIB, .sharedSize = 12 * MIB,
       .engines = ZES_ENGINE_TYPE_FLAG_COMPUTE | ZES_ENGINE_TYPE_FLAG_MEDIA | ZES_ENGINE_TYPE_FLAG_DMA},
      {.processId = 99999999, .memSize = MIB},
  };
  uint32_t available = device->id != CARD ? 1 : out && is_set("late") ? 3 : 2;
  if (is_set("no-clients")) available = 0;
  if (out && *count < available) return ZE_RESULT_ERROR_INVALID_SIZE;
  *count = available;
  for (uint32_t n = 0; out && n < available; n++) {
    EXPECT(&out[n], ZES_STRUCTURE_TYPE_PROCESS_STATE);
    out[n] = all[n];
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t engine(zes_engine_handle_t handle, zes_engine_properties_t *out) {
  DESCRIBE_PART(handle, out, ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES);
  out->type = part->type;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t activity(zes_engine_handle_t handle, zes_engine_stats_t *out) {
  PART(handle);
  NEED_ROOT();
  out->timestamp = now_us();
  out->activeTime = total_at(out->timestamp, part);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t frequency(zes_freq_handle_t handle, zes_freq_properties_t *out) {
  DESCRIBE_PART(handle, out, ZES_STRUCTURE_TYPE_FREQ_PROPERTIES);
  out->type = part->type;
  out->canControl = true;
  out->min = 300;
  out->max = part->type == ZES_FREQ_DOMAIN_MEMORY ? 3200 : part->device == CARD ? 1600 : 1200;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t frequency_state(zes_freq_handle_t handle, zes_freq_state_t *out) {
  PART(handle);
  EXPECT(out, ZES_STRUCTURE_TYPE_FREQ_STATE);
  out->currentVoltage = -1;
  out->request = 1100;
  out->tdp = 1150;
  out->efficient = 350;
  out->actual = is_set("no-clock") ? -1 : part->value;
  if (setting("throttle")) out->throttleReasons = setting("throttle");
  else if (part->tile == 0)
    out->throttleReasons = ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP |
                           ZES_FREQ_THROTTLE_REASON_FLAG_BURST_PWR_CAP |
                           ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t power(zes_pwr_handle_t handle, zes_power_properties_t *out) {
  DESCRIBE_PART(handle, out, ZES_STRUCTURE_TYPE_POWER_PROPERTIES);
  out->canControl = true;
  out->defaultLimit = part->device == CARD ? 600500 : -1;
  out->minLimit = -1;
  out->maxLimit = part->device == CARD ? 700000 : -1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t energy(zes_pwr_handle_t handle, zes_power_energy_counter_t *out) {
  PART(handle);
  out->timestamp = now_us();
  out->energy = total_at(out->timestamp, part);
  // With `dip=J`, one reading of the whole card is that many joules too low.
  static bool has_dipped;
  if (setting("dip") && !has_dipped && part->device == CARD && part->tile == WHOLE) {
    out->energy -= setting("dip") * 1000000ull;
    has_dipped = true;
  }
  return ZE_RESULT_SUCCESS;
}

static ze_result_t limits(zes_pwr_handle_t handle, zes_power_sustained_limit_t *sustained,
                          zes_power_burst_limit_t *burst, zes_power_peak_limit_t *peak) {
  PART(handle);
  if (part->device != CARD || part->tile != WHOLE) return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  *sustained = (zes_power_sustained_limit_t){true, 550000, 28};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t firmware(zes_firmware_handle_t handle, zes_firmware_properties_t *out) {
  DESCRIBE_PART(handle, out, ZES_STRUCTURE_TYPE_FIRMWARE_PROPERTIES);
  strcpy(out->name, "GSC");
  strcpy(out->version, "PVC2_1.23");
  return ZE_RESULT_SUCCESS;
}

static ze_result_t memory(zes_mem_handle_t handle, zes_mem_properties_t *out) {
  DESCRIBE_PART(handle, out, ZES_STRUCTURE_TYPE_MEM_PROPERTIES);
  out->type = part->type;
  out->location = ZES_MEM_LOC_DEVICE;
  out->physicalSize = part->tile == 0 ? 64 * GIB : 0;
  out->busWidth = 128;
  out->numChannels = -1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t memory_state(zes_mem_handle_t handle, zes_mem_state_t *out) {
  PART(handle);
  EXPECT(out, ZES_STRUCTURE_TYPE_MEM_STATE);
  out->health = ZES_MEM_HEALTH_OK;
  out->size = 63 * GIB;
  out->free = out->size - (is_set("no-perfmon") ? 0 : part->value * GIB);
  return ZE_RESULT_SUCCESS;
}

static ze_result_t port(zes_fabric_port_handle_t handle, zes_fabric_port_properties_t *out) {
  DESCRIBE_PART(handle, out, ZES_STRUCTURE_TYPE_FABRIC_PORT_PROPERTIES);
  out->portId = (zes_fabric_port_id_t){77, 1, 3};
  return ZE_RESULT_SUCCESS;
}

static ze_result_t fan(zes_fan_handle_t handle, zes_fan_properties_t *out) {
  DESCRIBE_PART(handle, out, ZES_STRUCTURE_TYPE_FAN_PROPERTIES);
  out->maxRPM = 4200;
  out->maxPoints = -1;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t fan_state(zes_fan_handle_t handle, zes_fan_speed_units_t units, int32_t *out) {
  PART(handle);
  *out = units == ZES_FAN_SPEED_UNITS_PERCENT ? part->value : 42 * part->value;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t sensor(zes_temp_handle_t handle, zes_temp_properties_t *out) {
  DESCRIBE_PART(handle, out, ZES_STRUCTURE_TYPE_TEMP_PROPERTIES);
  out->type = part->type;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t temperature(zes_temp_handle_t handle, double *out) {
  PART(handle);
  NEED_ROOT();
  *out = part->value;
  return ZE_RESULT_SUCCESS;
}

#define TABLE(Name, name, ...) \
  EXPORT ze_result_t zesGet##Name##ProcAddrTable(ze_api_version_t version, \
                                                 zes_##name##_dditable_t *table) { \
    *table = (zes_##name##_dditable_t){__VA_ARGS__}; \
    return ZE_RESULT_SUCCESS; \
  }
TABLE(Engine, engine, .pfnGetProperties = engine, .pfnGetActivity = activity)
TABLE(Frequency, frequency, .pfnGetProperties = frequency, .pfnGetState = frequency_state)
TABLE(Power, power, .pfnGetProperties = power, .pfnGetEnergyCounter = energy, .pfnGetLimits = limits)
TABLE(Firmware, firmware, .pfnGetProperties = firmware)
TABLE(Memory, memory, .pfnGetProperties = memory, .pfnGetState = memory_state)
TABLE(FabricPort, fabric_port, .pfnGetProperties = port)
TABLE(Fan, fan, .pfnGetProperties = fan, .pfnGetState = fan_state)
TABLE(Temperature, temperature, .pfnGetProperties = sensor, .pfnGetState = temperature)

EXPORT ze_result_t zesGetDeviceProcAddrTable(ze_api_version_t version, zes_device_dditable_t *table) {
  *table = (zes_device_dditable_t){
      .pfnGetProperties = board,
      .pfnPciGetProperties = pci,
      .pfnProcessesGetState = processes,
      .pfnEnumEngineGroups = engines,
      .pfnEnumFrequencyDomains = frequencies,
      .pfnEnumPowerDomains = powers,
      .pfnEnumFirmwares = firmwares,
      .pfnEnumMemoryModules = modules,
      .pfnEnumFabricPorts = ports,
      .pfnEnumFans = fans,
      .pfnEnumTemperatureSensors = sensors,
  };
  add_sysman_device_list(version, table);
  return ZE_RESULT_SUCCESS;
}
