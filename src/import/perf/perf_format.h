// The numbers of the perf.data format. They are spelled out because the file may be read on a
// system that has no Linux headers, or older ones than its writer had.
#pragma once

#include "base/cursor.h"

enum {
    PERF_RECORD_HEADER_SIZE = 8,
    PERF_LONGEST_BUILD_ID = 20,
};

typedef enum {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_KSYMBOL = 17,
    RECORD_LAST_OF_KERNEL = 21,

    // perf itself writes these.
    RECORD_ATTRIBUTE = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_HARDWARE_TRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
    RECORD_LAST_OF_PERF = 84,
} PerfRecordType;

// In a record's flags. What the high bits mean depends on its type.
enum {
    FLAG_MODE_MASK = 7,
    MODE_KERNEL = 1,
    MODE_USER = 2,
    MODE_HYPERVISOR = 3, // it and those above are outside the recorded system

    FLAG_MMAP_OF_DATA = 1 << 13,
    FLAG_COMM_BY_EXEC = 1 << 13,
    FLAG_FORK_MADE_UP = 1 << 13,
    FLAG_MMAP_HAS_BUILD_ID = 1 << 14,
    FLAG_BUILD_ID_HAS_SIZE = 1 << 15,
    FLAG_LOST_BY_FILTER = 1 << 15,
};

// What a sample holds.
enum {
    FIELD_IP = 1 << 0,
    FIELD_TID = 1 << 1,
    FIELD_TIME = 1 << 2,
    FIELD_ADDRESS = 1 << 3,
    FIELD_COUNTERS = 1 << 4,
    FIELD_CALL_CHAIN = 1 << 5,
    FIELD_ID = 1 << 6,
    FIELD_CPU = 1 << 7,
    FIELD_PERIOD = 1 << 8,
    FIELD_STREAM_ID = 1 << 9,
    FIELD_RAW = 1 << 10,
    FIELD_BRANCHES = 1 << 11,
    FIELD_USER_REGISTERS = 1 << 12,
    FIELD_USER_STACK = 1 << 13,
    FIELD_IDENTIFIER = 1 << 16,
};

typedef struct {
    uint32_t type;
    uint16_t flags;
    Cursor body;
} PerfRecord;

// Steps over one record. The cursor fails if it is not all there, or shorter than its header.
static inline PerfRecord perf_record_read(Cursor *cursor) {
    PerfRecord record = {.type = cursor_u32(cursor)};
    record.flags = cursor_u16(cursor);
    record.body = cursor_slice(cursor, (uint64_t)cursor_u16(cursor) - PERF_RECORD_HEADER_SIZE);
    return record;
}
