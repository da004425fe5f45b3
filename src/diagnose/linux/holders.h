// The other processes that have perf events open. The kernel does not say what an event counts, so
// a holder is a suspect and no more.
#pragma once

#include "base/buffer.h"
#include "diagnose/findings.h"

typedef struct {
    VECTOR(Holder) found;
    uint32_t hidden; // processes whose files we may not see
} Holders;

void holders_find(Holders *holders);
void holders_deinit(Holders *holders);

// Appends a sentence that names them.
void holders_describe(const Holders *holders, Buffer *out);
