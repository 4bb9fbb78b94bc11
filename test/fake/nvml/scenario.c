// Reads the scenario file, a setting to a line.
#include "scenario.h"
#include "call.h"
#include "counters.h"
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Looking on every call would show up in measurements of the caller's CPU time.
#define LOOK_EVERY_S 0.05

Scenario scenario;

const char *scenario_file(const char *name) {
  static char path[PATH_MAX];
  const char *folder = getenv("FAKE_NVML");
  snprintf(path, sizeof path, "%s/%s", folder ? folder : "/nonexistent", name);
  return path;
}

// Names come as hex, since they may hold any byte.
static void read_name(char *name, const char *hex) {
  for (int n = 0; n < LONGEST_TEXT - 1 && sscanf(hex + 2 * n, "%2hhx", name + n) == 1; n++) {
  }
}

static void read_gpu_setting(Gpu *gpu, const char *key, const char *value) {
#define READ(name)                                                                                 \
  if (!strcmp(key, #name)) gpu->name = strtod(value, NULL);
  GPU_NUMBERS(READ)
  if (!strcmp(key, "name")) read_name(gpu->name, value);
  if (!strcmp(key, "trace")) gpu->trace = load_trace(value);
  if (!strcmp(key, "xid") && gpu->xid_count < MOST_XIDS) gpu->xids[gpu->xid_count++] = atoi(value);
  if (!strcmp(key, "slice") && gpu->slice_count < MOST_SLICES) {
    Slice *s = &gpu->slices[gpu->slice_count++];
    sscanf(value, "%u %u %u %u %u %u %lf %lf %lf %31s", &s->index, &s->gpu_instance,
           &s->compute_instance, &s->gpu_instance_slices, &s->compute_instance_slices, &s->sms,
           &s->memory_total, &s->memory_used, &s->steady, s->profile);
  }
  if (!strcmp(key, "process")) {
    gpu->processes = realloc(gpu->processes, ++gpu->process_count * sizeof(Process));
    Process *p = &gpu->processes[gpu->process_count - 1];
    sscanf(value, "%u %u %u %" SCNu64 " %d", &p->pid, &p->lists, &p->sm, &p->memory, &p->slice);
  }
}

static void read_setting(const char *key, const char *value) {
  Scenario *s = &scenario;
  if (!strcmp(key, "driver")) {
    sscanf(value, "%31s %u %u %u %u %u", s->driver_version, &s->v3_entry_size, &s->has_journal,
           &s->burns_cpu, &s->holds_device_file, &s->first_unknown_field);
  } else if (!strcmp(key, "random")) {
    sscanf(value, "%u %lf %u", &s->random_seed, &s->random_rate, &s->random_status);
  } else if (!strcmp(key, "fault") && s->fault_count < MOST_FAULTS) {
    Fault *f = &s->faults[s->fault_count++];
    sscanf(value, "%63s %d %d %15s %d", f->calls, &f->gpu, &f->spares_slices, f->action,
           &f->amount);
  } else if (!strcmp(key, "gpu") && s->gpu_count < MOST_GPUS) {
    s->gpu_count++;
  } else if (s->gpu_count) {
    read_gpu_setting(&s->gpus[s->gpu_count - 1], key, value);
  }
}

static void read_scenario(FILE *file) {
  for (unsigned n = 0; n < scenario.gpu_count; n++) free(scenario.gpus[n].processes);
  memset(&scenario, 0, sizeof scenario);
  char line[PATH_MAX + 16];
  while (fgets(line, sizeof line, file)) {
    line[strcspn(line, "\n")] = 0;
    char *value = strchr(line, ' ');
    if (!value) continue;
    *value = 0;
    read_setting(line, value + 1);
  }
}

bool refresh_scenario(void) {
  static struct stat known;
  static double look_at_s;
  if (call_time_s < look_at_s) return true;

  struct stat found;
  const char *path = scenario_file("scenario");
  if (stat(path, &found)) return known.st_size > 0;
  look_at_s = call_time_s + LOOK_EVERY_S;
  if (found.st_ino == known.st_ino && found.st_mtim.tv_sec == known.st_mtim.tv_sec &&
      found.st_mtim.tv_nsec == known.st_mtim.tv_nsec) {
    return true;
  }
  FILE *file = fopen(path, "re");
  if (!file) return known.st_size > 0;
  known = found;
  settle_counters();
  read_scenario(file);
  resume_counters();
  fclose(file);
  return true;
}
