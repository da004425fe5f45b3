// Code of the running system that is in no file.
#pragma once

#include "base/buffer.h"

// Appends the image of the vDSO that all 64-bit processes share; nothing if there is none.
void this_system_vdso(Buffer *image);
