// An ETL file as a header and a run of buffers.
#pragma once

#include "base/file.h"
#include "import/etl/etl_record.h"

enum {
    ETL_BUFFER_HEADER_SIZE = 72,
    ETL_LARGEST_BUFFER = 32 << 20,
};

typedef struct {
    const File *file;
    uint64_t frequency, epoch; // of the ticks
    uint64_t start_time;
    uint64_t duration;     // 0 if the file was never closed
    uint64_t started;      // the calendar time, in seconds since 1970
    uint32_t buffer_size;  // before compression
    uint32_t buffer_count; // that the writer claims
    uint32_t mode, cpus, events_lost, buffers_lost;
    uint32_t os_major, os_minor, os_build;
    bool is_clock_guessed;
} EtlFile;

typedef struct {
    uint64_t offset;
    uint32_t stored_size, filled_size; // both with the header
    uint16_t cpu;
    bool is_compressed, tells_of_loss;
} EtlBuffer;

bool etl_recognise(const File *file);
Error *etl_file_init(EtlFile *etl, const File *file);

// In nanoseconds, and never 0.
uint64_t etl_time(const EtlFile *etl, uint64_t ticks);

typedef enum {
    BUFFER_FOUND,
    BUFFER_UNUSED, // space that was set aside and never written
    BUFFER_DAMAGED,
} BufferStatus;

BufferStatus etl_buffer_at(const EtlFile *etl, uint64_t offset, EtlBuffer *buffer);

// Replaces `records` with those of the buffer. False if only some of them could be had, or if one
// of the two Buffers has failed.
bool etl_buffer_load(const EtlFile *etl, const EtlBuffer *buffer, Buffer *scratch, Buffer *records);
