#include "costs.h"
#include "call.h"
#include "journal.h"
#include <string.h>

// Measured back to back on an H100 with driver 580.178.04: the median time and the mean CPU time,
// in microseconds. Where the driver caches an answer, the mean exceeds the median because of the
// first call, so the first call of each second is charged the mean and the others the median.
#define FLAT(us) us, us

static const struct {
  const char *prefix;
  double median_us, mean_us;
} COSTS[] = {
    {"nvmlDeviceGetClockInfo", 2, 29},
    {"nvmlGpmMetricsGet", FLAT(12)},
    {"nvmlGpmQueryIfStreamingEnabled", FLAT(24)},
    {"nvmlInit", FLAT(10597)},
    {"nvmlDeviceGetHandleByIndex", FLAT(1089)},
    {"nvmlDeviceGetMemoryInfo", FLAT(11)},
    {"nvmlDeviceGetUtilizationRates", 2, 223},
    {"nvmlDeviceGetPowerUsage", 2, 109},
    {"nvmlDeviceGetTotalEnergyConsumption", FLAT(2815)},
    {"nvmlDeviceGetCurrentClocks", 2, 24},
    {"nvmlDeviceGetFanSpeed", FLAT(153)},
    {"nvmlDeviceGetMigMode", FLAT(118)},
    {"nvmlDeviceGetMaxMigDeviceCount", FLAT(113)},
    {"nvmlDeviceGetComputeRunningProcesses", FLAT(56)},
    {"nvmlDeviceGetGraphicsRunningProcesses", FLAT(15)},
    {"nvmlDeviceGetMPSComputeRunningProcesses", FLAT(15)},
    // Taken 100 ms apart. Back to back, a sample costs a seventh of this.
    {"nvmlGpmSampleGet", FLAT(350)},
    // Not measured, and taken to cost what a whole GPU's does.
    {"nvmlGpmMigSampleGet", FLAT(350)},
    // These were measured once a second and in groups, whose cost is shared out evenly.
    {"nvmlDeviceGetCurrPcieLink", FLAT(270)},
    {"nvmlDeviceGetPcieReplayCounter", FLAT(270)},
    {"nvmlDeviceGetEncoderUtilization", 2, 75},
    {"nvmlDeviceGetDecoderUtilization", 2, 75},
    // Not measured, and taken to cost what the current link does.
    {"nvmlDeviceGetMaxPcieLink", FLAT(270)},
    {"nvmlDeviceGetNvLink", FLAT(270)},
    // Back to back again.
    {"nvmlDeviceGetMemoryBusWidth", FLAT(121)},
    {"nvmlDeviceGetNumGpuCores", FLAT(215)},
    {"nvmlDeviceGetEccMode", FLAT(212)},
    {"nvmlDeviceGetRemappedRows", 3, 81},
    {"nvmlDeviceGetTemperature", 2, 31},
    {"nvmlDeviceGetMaxClockInfo", FLAT(1006)},
    {"nvmlDeviceGetTotalEccErrors", 2, 7},
    {"nvmlDeviceGetPcieThroughput", FLAT(564)},
    {"nvmlDeviceGetProcessUtilization", FLAT(1389)},
    {"nvmlDeviceGetFieldValues", 6, 19},
};
enum { PRICED_CALLS = sizeof COSTS / sizeof *COSTS };

// A little under a second, so that jitter does not let a once-a-second poller off.
#define CACHED_S 0.9

double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

// The CPU clock takes a system call to read, which would itself cost more than the cheap calls.
static void burn(double microseconds) {
  static uint64_t *charged_us;
  if (!charged_us) charged_us = tally_named("chargedUs");
  *charged_us += microseconds;
  const clockid_t clock = microseconds < 200 ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID;
  for (const double end_s = seconds_on(clock) + microseconds / 1e6; seconds_on(clock) < end_s;) {
  }
}

void pay_for_call(const char *name, int gpu) {
  static double cached_until_s[PRICED_CALLS][MOST_GPUS];
  if (!scenario.burns_cpu) return;
  for (int n = 0; n < PRICED_CALLS; n++) {
    if (strncmp(name, COSTS[n].prefix, strlen(COSTS[n].prefix))) continue;
    const bool is_first = call_time_s >= cached_until_s[n][gpu];
    if (is_first) cached_until_s[n][gpu] = call_time_s + CACHED_S;
    burn(is_first ? COSTS[n].mean_us : COSTS[n].median_us);
    return;
  }
  burn(2);
}

void pay_for_metric(unsigned id) {
  if (scenario.burns_cpu) burn(id == 1 ? 1200 : id == 10 ? 360 : 2);
}

// NVLink's totals were not measured, and are taken to cost what PCIe's do; and a link's state
// and errors what PCIe's width does.
void pay_for_field(unsigned id) {
  const bool is_total = id == 138 || id == 139 || id == 197 || id == 198;
  const bool is_link = id == 161 || id == 162 || id == 165;
  if (scenario.burns_cpu) burn(is_total ? 500 : is_link ? 270 : id == 230 ? 280 : 0);
}
