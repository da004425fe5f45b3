#include "record/linux/perf/perf_ring.h"

#include "base/linux/descriptor.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    TIME_IN_SAMPLE = 16,
    TIME_FROM_END = 16
};

int perf_ring_init(PerfRing *ring, int descriptor, size_t size) {
    *ring = (PerfRing){.descriptor = descriptor, .size = size};
    size_t page = (size_t)getpagesize();
    void *memory = descriptor < 0
                       ? MAP_FAILED
                       : mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED)
        return errno;
    ring->control = memory;
    ring->data = (const uint8_t *)memory + page;
    return 0;
}

void perf_ring_deinit(PerfRing *ring) {
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    ring->control = NULL;
    descriptor_close(&ring->descriptor);
}

void perf_ring_look(PerfRing *ring) {
    ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

bool perf_ring_is_full(const PerfRing *ring) {
    uint64_t used = __atomic_load_n(&ring->control->data_head, __ATOMIC_RELAXED) - ring->tail;
    return used + 2 * UINT16_MAX >= ring->size;
}

// Records are aligned to 8 bytes, so such a word never wraps.
static const void *word_at(const PerfRing *ring, uint64_t position) {
    return ring->data + (position & (ring->size - 1));
}

static size_t size_at(const PerfRing *ring, uint64_t position) {
    const struct perf_event_header *header = word_at(ring, position);
    return MAX_OF(header->size, sizeof *header);
}

static uint64_t time_at(const PerfRing *ring, uint64_t position) {
    const struct perf_event_header *header = word_at(ring, position);
    position += header->type == PERF_RECORD_SAMPLE ? TIME_IN_SAMPLE
                                                   : (uint64_t)header->size - TIME_FROM_END;
    return *(const uint64_t *)word_at(ring, position);
}

uint64_t perf_ring_oldest_time(const PerfRing *ring) {
    return time_at(ring, ring->tail);
}

uint64_t perf_ring_newest_time(const PerfRing *ring) {
    uint64_t newest = 0;
    for (uint64_t position = ring->tail; position < ring->head; position += size_at(ring, position))
        newest = MAX_OF(newest, time_at(ring, position));
    return newest;
}

Bytes perf_ring_peek(const PerfRing *ring, Buffer *spare) {
    size_t size = size_at(ring, ring->tail);
    size_t before_end = ring->size - (ring->tail & (ring->size - 1));
    if (size <= before_end)
        return (Bytes){word_at(ring, ring->tail), size};
    spare->size = 0;
    buffer_append(spare, word_at(ring, ring->tail), before_end);
    buffer_append(spare, ring->data, size - before_end);
    return buffer_bytes(spare);
}

void perf_ring_pop(PerfRing *ring) {
    ring->tail += size_at(ring, ring->tail);
    __atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
