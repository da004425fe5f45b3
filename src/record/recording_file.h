// The file of a recording. As a ring, it drops its oldest segments to stay within a size; it is a
// valid .evp file at every moment, so a ring needs no memory and outlives its recorder.
#pragma once

#include "base/output_file.h"
#include "base/vector.h"

typedef struct {
    OutputFile *output;
    uint64_t size;
    uint64_t ring_size; // 0 if it is no ring
    VECTOR(uint64_t) segment_starts;
} RecordingFile;

// Writes the header under a temporary name. Call the deinit on failure too.
Error *recording_file_init(RecordingFile *file, const char *path, uint64_t ring_size);
void recording_file_deinit(RecordingFile *file);

// Says that the next bytes start a segment.
Error *recording_file_begin_segment(RecordingFile *file);
Error *recording_file_append(RecordingFile *file, Bytes bytes);

// Copies a recording's file, which may be growing. `as_whole` ends the copy at its last whole chunk
// and marks it as finished.
Error *recording_file_export(const char *from, const char *to, bool as_whole);

// True when the segment has its share of the ring.
bool recording_file_segment_is_full(const RecordingFile *file);
