// Plain LZ77 Xpress, which compressed ETL buffers use.
#pragma once

#include "base/cursor.h"

enum {
    XPRESS_SLACK = 32
};

// Expands up to `size` bytes, and gives how many there were before the input ended or went wrong.
// It copies in wide steps, so `out` needs room for XPRESS_SLACK bytes more.
size_t xpress_expand(Bytes input, uint8_t *out, size_t size);
