// Random bytes would get past neither the checksums nor the compression. So each input is read
// twice: as a file, and as chunks of a tag, a 16-bit size and contents, which are packed properly.
#include "fuzzing.h"
#include "profile/evp_format.h"
#include "profile/evp_reader.h"

#include <stdlib.h>
#include <zstd.h>

static void append_chunk(Buffer *file, uint32_t tag, Bytes contents) {
    size_t room = ZSTD_compressBound(contents.size);
    uint8_t *header = buffer_reserve(file, EVP_CHUNK_HEADER_SIZE + room);
    if (!header)
        abort();
    uint8_t *stored = header + EVP_CHUNK_HEADER_SIZE;
    size_t size = ZSTD_compress(stored, room, contents.data, contents.size, 1);
    buffer_append_unsigned(file, tag, 4);
    buffer_append_unsigned(file, size, 4);
    buffer_append_unsigned(file, contents.size, 4);
    buffer_append_unsigned(file, evp_checksum(header, (Bytes){stored, size}), 4);
    file->size += size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Buffer file = {0};
    buffer_append(&file, EVP_MAGIC, EVP_MAGIC_SIZE);
    buffer_append_unsigned(&file, EVP_VERSION, 4);
    for (Cursor chunks = cursor_over((Bytes){data, size}); cursor_remaining(&chunks);) {
        uint32_t tag = cursor_u32(&chunks);
        append_chunk(&file, tag, cursor_bytes(&chunks, cursor_u16(&chunks)));
    }
    fuzzing_report(file.data, file.size, evp_recognise);
    buffer_deinit(&file);
    return fuzzing_report(data, size, evp_recognise);
}
