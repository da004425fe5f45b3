#include "binary/pdb/msf.h"

#include <stdlib.h>

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0"

enum {
    HEADER_SIZE = 52, // the numbers of the blocks that list the directory's blocks follow
    SMALLEST_BLOCK = 512,
    LARGEST_BLOCK = 32768,
    LARGEST_DIRECTORY = 256 << 20,
    MOST_STREAMS = UINT16_MAX, // that number itself means "none"
};

static uint64_t size_of_block_list(const Msf *msf, uint64_t size) {
    return (size + msf->block_size - 1) / msf->block_size * sizeof(uint32_t);
}

static bool read_blocks(const Msf *msf, Cursor numbers, uint64_t size, Buffer *out) {
    if (size > file_identity(msf->file).size || !buffer_reserve(out, size + 1))
        return false;
    while (size > 0) {
        uint64_t first = cursor_u32(&numbers);
        uint64_t run = 1;
        for (Cursor ahead = numbers;
             run * msf->block_size < size && cursor_u32(&ahead) == first + run; run++)
            numbers = ahead;
        uint64_t length = MIN_OF(size, run * msf->block_size);
        if (numbers.failed || !file_append_to(msf->file, first * msf->block_size, length, out))
            return false;
        size -= length;
    }
    return true;
}

static bool read_directory(Msf *msf, uint32_t size) {
    Buffer top = {0};
    Buffer list = {0};
    uint64_t list_size = size_of_block_list(msf, size);
    bool done = size <= LARGEST_DIRECTORY &&
                file_append_to(msf->file, HEADER_SIZE, size_of_block_list(msf, list_size), &top) &&
                read_blocks(msf, cursor_over(buffer_bytes(&top)), list_size, &list) &&
                read_blocks(msf, cursor_over(buffer_bytes(&list)), size, &msf->directory);
    buffer_deinit(&top);
    buffer_deinit(&list);
    return done;
}

static bool list_streams(Msf *msf) {
    Cursor cursor = cursor_over(buffer_bytes(&msf->directory));
    Cursor sizes = cursor_slice(&cursor, (uint64_t)cursor_u32(&cursor) * sizeof(uint32_t));
    uint64_t total = 0;
    while (cursor_remaining(&sizes) && msf->streams.count < MOST_STREAMS) {
        uint32_t size = cursor_u32(&sizes);
        MsfStream stream = {size == UINT32_MAX ? 0 : size, cursor.position};
        total += stream.size;
        if (!cursor_skip(&cursor, size_of_block_list(msf, stream.size)) ||
            !VECTOR_PUSH(&msf->streams, stream))
            return false;
    }
    // Streams share no blocks, so this bounds the memory that all of them can take.
    return !cursor.failed && total <= file_identity(msf->file).size;
}

bool msf_init(Msf *msf, File *file) {
    *msf = (Msf){.file = file_retain(file)};
    uint8_t header[HEADER_SIZE];
    if (!file_read(file, 0, header, sizeof header) || memcmp(header, MAGIC, sizeof MAGIC) != 0)
        return false;
    Cursor cursor = cursor_over((Bytes){header, sizeof header});
    cursor_skip(&cursor, sizeof MAGIC);
    uint32_t block_size = msf->block_size = cursor_u32(&cursor);
    cursor_skip(&cursor, 8); // the free map and the number of blocks
    return block_size >= SMALLEST_BLOCK && block_size <= LARGEST_BLOCK &&
           (block_size & (block_size - 1)) == 0 && read_directory(msf, cursor_u32(&cursor)) &&
           list_streams(msf);
}

void msf_deinit(Msf *msf) {
    file_release(msf->file);
    buffer_deinit(&msf->directory);
    free(msf->streams.items);
}

Cursor msf_read(const Msf *msf, uint32_t stream, uint64_t most, Buffer *storage) {
    if (stream >= msf->streams.count)
        return (Cursor){.failed = true};
    Cursor numbers = cursor_over(buffer_bytes(&msf->directory));
    cursor_seek(&numbers, msf->streams.items[stream].block_list);
    if (!read_blocks(msf, numbers, MIN_OF(most, msf->streams.items[stream].size), storage))
        storage->size = 0;
    Cursor cursor = cursor_over(buffer_bytes(storage));
    cursor.failed = storage->size == 0;
    return cursor;
}
