#include "journal.h"
#include "scenario.h"
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_TALLIES = 128 };

typedef struct {
  char name[56];
  uint64_t count;
} Tally;

// A mapped file costs no system call a count, and does not grow in a long run.
static Tally *map_tallies(void) {
  const size_t size = MOST_TALLIES * sizeof(Tally);
  const int file = open(scenario_file("tallies"), O_RDWR | O_CREAT, 0666);
  if (file < 0 || ftruncate(file, size)) abort();
  Tally *tallies = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return tallies;
}

uint64_t *tally_named(const char *name) {
  static Tally *tallies;
  if (!tallies) tallies = map_tallies();
  Tally *tally = tallies;
  while (tally->name[0] && strcmp(tally->name, name)) tally++;
  if (!tally->name[0]) strcpy(tally->name, name);
  return &tally->count;
}

void count(const char *name) { ++*tally_named(name); }

void record(const char *format, ...) {
  static int file;
  if (!scenario.has_journal) return;
  if (!file) file = open(scenario_file("journal"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  va_list values;
  va_start(values, format);
  vdprintf(file, format, values);
  va_end(values);
}
