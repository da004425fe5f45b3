// The perf_event_open system call, and reading a counter.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct perf_event_attr PerfAttributes;

#define PERF_READ_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)
#define PERF_READ_LOST (1U << 4) // PERF_FORMAT_LOST, which headers before Linux 6.0 lack

// A disabled event in user mode only, whose read_format is PERF_READ_TIMES.
PerfAttributes perf_attributes(uint32_t type, uint64_t config);

// Gives the descriptor, or -1 with errno set.
int perf_open(const PerfAttributes *attributes, int pid, int cpu, unsigned long flags);
// Opens and closes an event; gives 0 or the errno.
int perf_try(const PerfAttributes *attributes, int pid, int cpu);

typedef struct {
    uint64_t count;
    uint64_t enabled, running; // nanoseconds
    uint64_t lost;             // records; 0 without PERF_READ_LOST
} PerfReading;

// Adds the event's values, with those of the tasks that inherited it, to `sum`.
void perf_add_reading(int descriptor, PerfReading *sum);
