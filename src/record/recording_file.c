#include "record/recording_file.h"

#include "base/file.h"
#include "profile/evp_format.h"
#include "profile/evp_writer.h"

#include <stdlib.h>

enum {
    RING_PARTS = 8
};

static Error *write_header(OutputFile *output) {
    Buffer header = {0};
    evp_append_header(&header);
    Error *error =
        header.failed ? error_no_memory() : output_file_write(output, buffer_bytes(&header));
    buffer_deinit(&header);
    return error;
}

Error *recording_file_init(RecordingFile *file, const char *path, uint64_t ring_size) {
    *file = (RecordingFile){.size = EVP_HEADER_SIZE, .ring_size = ring_size};
    TRY(output_file_create(path, true, &file->output));
    TRY(write_header(file->output));
    if (ring_size && !output_file_is_regular(file->output))
        return error_create("a ring needs a regular file, and %s is not one", path);
    return NULL;
}

void recording_file_deinit(RecordingFile *file) {
    output_file_destroy(file->output);
    free(file->segment_starts.items);
}

Error *recording_file_begin_segment(RecordingFile *file) {
    return !file->ring_size || VECTOR_PUSH(&file->segment_starts, file->size) ? NULL
                                                                              : error_no_memory();
}

// Replaces the file with one that starts at segment `first`.
static Error *keep_from(RecordingFile *file, size_t first) {
    uint64_t *starts = file->segment_starts.items;
    File *longer;
    TRY(output_file_read_back(file->output, &longer));
    OutputFile *shorter = NULL;
    Error *error = output_file_create_successor(file->output, &shorter);
    if (!error)
        error = write_header(shorter);
    if (!error)
        error = output_file_copy(shorter, longer, starts[first], file->size - starts[first]);
    file_release(longer);
    if (!error)
        error = output_file_commit(shorter);
    if (error) {
        output_file_destroy(shorter);
        return error;
    }
    output_file_destroy(file->output);
    file->output = shorter;
    uint64_t dropped = starts[first] - EVP_HEADER_SIZE;
    file->size -= dropped;
    file->segment_starts.count -= first;
    for (size_t i = 0; i < file->segment_starts.count; i++)
        starts[i] = starts[first + i] - dropped;
    return NULL;
}

static Error *make_room(RecordingFile *file, size_t needed) {
    if (!file->ring_size || file->size + needed <= file->ring_size)
        return NULL;
    // A whole part goes at once, or the file would be copied at every flush.
    uint64_t wanted = file->ring_size - file->ring_size / RING_PARTS;
    size_t first = 0;
    // The last finished segment stays, since the one after it may have only just begun.
    while (first + 2 < file->segment_starts.count &&
           file->size + needed - file->segment_starts.items[first] > wanted)
        first++;
    return first ? keep_from(file, first) : NULL;
}

Error *recording_file_append(RecordingFile *file, Bytes bytes) {
    TRY(make_room(file, bytes.size));
    TRY(output_file_write(file->output, bytes));
    file->size += bytes.size;
    return NULL;
}

static uint64_t end_of_whole_chunks(const File *file) {
    uint64_t end = EVP_HEADER_SIZE;
    for (uint8_t header[EVP_CHUNK_HEADER_SIZE]; file_read(file, end, header, sizeof header);) {
        Cursor fields = cursor_over((Bytes){header, sizeof header});
        cursor_u32(&fields); // the type
        uint64_t next = end + sizeof header + cursor_u32(&fields);
        if (next > file_identity(file).size)
            break;
        end = next;
    }
    return end;
}

static Error *append_end(OutputFile *output) {
    EvpWriter *encoder;
    TRY(evp_writer_create(&encoder));
    evp_writer_end(encoder);
    Buffer packed = {0};
    Error *error = evp_writer_pack(encoder, &packed);
    if (!error)
        error = output_file_write(output, buffer_bytes(&packed));
    buffer_deinit(&packed);
    evp_writer_destroy(encoder);
    return error;
}

Error *recording_file_export(const char *from, const char *to, bool as_whole) {
    File *file;
    TRY(file_open(from, &file));
    OutputFile *output = NULL;
    Error *error = output_file_create(to, true, &output);
    if (!error)
        error = output_file_copy(output, file, 0,
                                 as_whole ? end_of_whole_chunks(file) : file_identity(file).size);
    if (!error && as_whole)
        error = append_end(output);
    if (!error)
        error = output_file_commit(output);
    output_file_destroy(output);
    file_release(file);
    return error;
}

bool recording_file_segment_is_full(const RecordingFile *file) {
    size_t count = file->segment_starts.count;
    return count &&
           file->size - file->segment_starts.items[count - 1] >= file->ring_size / RING_PARTS;
}
