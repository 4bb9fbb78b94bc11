#include "machine.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *find(const char *prefix, char end) {
  static char text[4096];
  char wanted[128];
  FILE *file = fopen(getenv("FAKE_ZE"), "r");
  if (!file) abort();
  text[0] = '\n';
  text[1 + fread(text + 1, 1, sizeof text - 2, file)] = 0;
  fclose(file);
  snprintf(wanted, sizeof wanted, "\n%s%c", prefix, end);
  const char *found = strstr(text, wanted);
  return found ? found + strlen(wanted) : NULL;
}

bool is_set(const char *line) { return find(line, '\n'); }

long setting(const char *name) {
  const char *value = find(name, '=');
  return value ? atol(value) : 0;
}

ze_result_t enter(const char *call) {
  while (is_set("hang")) usleep(20000);
  if (is_set("crash")) raise(SIGKILL);
  return setting(call);
}

ze_result_t enter_on(const char *call, int device) {
  CHECK(enter(call));
  return device == CARD && is_set("lost") ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

ze_result_t give_handles(uint32_t *count, void *out, void *const *handles, uint32_t available) {
  if (*count == 0) out = NULL;
  if (*count == 0 || *count > available) *count = available;
  if (out) memcpy(out, handles, *count * sizeof *handles);
  return ZE_RESULT_SUCCESS;
}
