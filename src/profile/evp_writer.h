// Writes a profile as .evp while it grows.
//
// The work has two halves, so that a recorder holds its lock for the quick one only: take what is
// new from the profile, then pack it into bytes for the file.
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

typedef struct EvpWriter EvpWriter;

Error *evp_writer_create(EvpWriter **writer);
void evp_writer_destroy(EvpWriter *writer);

void evp_append_header(Buffer *out);

// Starts the ids afresh. Call it before the first take from each profile.
void evp_writer_begin_segment(EvpWriter *writer);
// Takes all that was added since the last call. The samples leave the profile.
void evp_writer_take(EvpWriter *writer, Profile *profile);
// Says that the recording ended in order.
void evp_writer_end(EvpWriter *writer);

// Compresses what the calls above collected, and appends it to `out`.
Error *evp_writer_pack(EvpWriter *writer, Buffer *out);
