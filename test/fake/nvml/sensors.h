#pragma once
#include "call.h"

MemoryV2 memory_of(const Gpu *gpu, const Slice *slice);
