// Spends the CPU time that the real driver's calls take, where the scenario asks for it.
#pragma once
#include <time.h>

double seconds_on(clockid_t clock);
void pay_for_call(const char *name, int gpu);
void pay_for_metric(unsigned id);
void pay_for_field(unsigned id);
