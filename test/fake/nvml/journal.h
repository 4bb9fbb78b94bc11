// What the fake was asked, kept in files that outlive a caller that is killed.
#pragma once

#include <stdint.h>

uint64_t *tally_named(const char *name);
// Adds one to a named tally.
void count(const char *name);
// Appends a line of JSON, where the scenario asks for a journal.
void record(const char *format, ...) __attribute__((format(printf, 1, 2)));
