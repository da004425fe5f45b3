// A ring buffer that the kernel writes records into, read in place.
#pragma once

#include "base/buffer.h"
#include "record/linux/perf/perf_call.h"

// Every record of ours has these fields: a sample at its start, any other at its end.
#define PERF_COMMON_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID)

typedef struct {
    int descriptor;
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t head, tail; // what lies between them is unread
} PerfRing;

// Takes over the descriptor. `size` is a power of two. Gives 0 or the errno; call the deinit
// anyway.
int perf_ring_init(PerfRing *ring, int descriptor, size_t size);
void perf_ring_deinit(PerfRing *ring);

// Takes in what the kernel has written since the last look.
void perf_ring_look(PerfRing *ring);

// True if the kernel may find no room for a record.
bool perf_ring_is_full(const PerfRing *ring);

// Both need an unread record.
uint64_t perf_ring_oldest_time(const PerfRing *ring);
uint64_t perf_ring_newest_time(const PerfRing *ring);

// The oldest record. One that wraps around the end is put together in `spare`.
Bytes perf_ring_peek(const PerfRing *ring, Buffer *spare);
// Gives its space back to the kernel.
void perf_ring_pop(PerfRing *ring);

static inline bool perf_ring_is_empty(const PerfRing *ring) {
    return ring->tail >= ring->head;
}
