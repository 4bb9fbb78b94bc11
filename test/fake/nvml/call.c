#include "call.h"
#include "costs.h"
#include "journal.h"
#include <fnmatch.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

double call_time_s;
unsigned library_starts;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

Device *handle_of(int gpu, int slice) {
  static Device handles[MOST_GPUS][MOST_SLICES + 1];
  handles[gpu][slice + 1] = (Device){gpu, slice};
  return &handles[gpu][slice + 1];
}

static void read_clock(void) {
  static double first_s;
  const double now_s = seconds_on(CLOCK_MONOTONIC);
  if (!first_s) first_s = now_s;
  call_time_s = now_s - first_s;
}

static bool applies(const Fault *fault, const char *name, const Device *device) {
  if (fault->gpu >= 0 && (!device || device->gpu != fault->gpu)) return false;
  if (fault->spares_slices && device && device->slice >= 0) return false;
  return !fnmatch(fault->calls, name, 0);
}

static const Fault *find_fault(const char *name, const Device *device) {
  for (unsigned n = 0; n < scenario.fault_count; n++) {
    if (applies(&scenario.faults[n], name, device)) return &scenario.faults[n];
  }
  return NULL;
}

static void crash(void) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(SIGSEGV, SIG_DFL);
  raise(SIGSEGV);
}

static Status act_on_faults(const char *name, const Device *device) {
  const Fault *fault;
  // A call hangs for as long as the scenario says so.
  while ((fault = find_fault(name, device)) && !strcmp(fault->action, "hang")) {
    usleep(50000);
    read_clock();
    refresh_scenario();
  }
  if (!fault) return SUCCESS;
  if (!strcmp(fault->action, "status")) return fault->amount;
  if (!strcmp(fault->action, "crash")) crash();
  usleep(1000 * fault->amount);
  read_clock();
  return SUCCESS;
}

static Status fail_at_random(void) {
  static const Status STATUSES[] = {1, 2, 3, 4, 6, 7, 9, 10, 13, 15, 16, 17, 20, 21, 25, 999};
  static unsigned seed, state;
  if (!scenario.random_rate) return SUCCESS;
  if (seed != scenario.random_seed) state = seed = scenario.random_seed;
  if (rand_r(&state) >= scenario.random_rate * RAND_MAX) return SUCCESS;
  if (scenario.random_status) return scenario.random_status;
  return STATUSES[rand_r(&state) % (sizeof STATUSES / sizeof *STATUSES)];
}

static bool is_gone(const Device *device) {
  return device->gpu >= (int)scenario.gpu_count ||
         device->slice >= (int)scenario.gpus[device->gpu].slice_count;
}

Status begin_call(const char *name, const Device *device) {
  pthread_mutex_lock(&lock);
  read_clock();
  if (!refresh_scenario()) return DRIVER_NOT_LOADED;
  count(name);
  pay_for_call(name, device ? device->gpu : 0);
  library_starts += !strcmp(name, "nvmlInit_v2");
  if (device && library_starts < scenario.gpus[device->gpu].sickUntilStart) return 999;
  const Status status = act_on_faults(name, device);
  if (status) return status;
  return device && is_gone(device) ? INVALID_ARGUMENT : fail_at_random();
}

void end_call(__attribute__((unused)) const Status *status) { pthread_mutex_unlock(&lock); }

Status copy_text(char *out, unsigned room, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const unsigned length = vsnprintf(out, room, format, values);
  va_end(values);
  return length < room ? SUCCESS : INSUFFICIENT_SIZE;
}
