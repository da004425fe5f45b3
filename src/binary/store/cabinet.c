#include "binary/store/cabinet.h"

#include <zlib.h>

enum {
    MAGIC = 0x4643534D,
    IS_PART_OF_SET = 3,
    HAS_RESERVED_SPACE = 4,
    METHOD_MASK = 0xF,
    METHOD_STORED = 0,
    METHOD_MSZIP = 1,
    MSZIP_MAGIC = 0x4B43,
    LARGEST_BLOCK = 32768,
};

// Each block is a deflate stream of its own, which may refer back to the blocks before it.
static bool inflate_block(z_stream *stream, Cursor packed, size_t size, Buffer *out) {
    uint8_t *room = size <= LARGEST_BLOCK ? buffer_reserve(out, size + 1) : NULL;
    uInt history = (uInt)MIN_OF(out->size, LARGEST_BLOCK);
    if (!room || cursor_u16(&packed) != MSZIP_MAGIC || inflateReset(stream) != Z_OK ||
        (history && inflateSetDictionary(stream, room - history, history) != Z_OK))
        return false;
    Bytes input = cursor_bytes(&packed, cursor_remaining(&packed));
    stream->next_in = (Bytef *)input.data;
    stream->avail_in = (uInt)input.size;
    stream->next_out = room;
    stream->avail_out = (uInt)size;
    int result = inflate(stream, Z_FINISH);
    out->size += size - stream->avail_out;
    return result != Z_DATA_ERROR && stream->avail_out == 0;
}

static bool unpack(Cursor cursor, z_stream *stream, Buffer *out) {
    if (cursor_u32(&cursor) != MAGIC)
        return false;
    cursor_skip(&cursor, 12); // the total size
    Cursor entry = cursor;
    cursor_seek(&entry, cursor_u32(&cursor));
    cursor_skip(&cursor, 10); // the version and counts
    uint16_t flags = cursor_u16(&cursor);
    cursor_u32(&cursor); // its place in a set
    size_t reserved_in_block = 0;
    if (flags & HAS_RESERVED_SPACE) {
        uint16_t reserved_in_header = cursor_u16(&cursor);
        cursor_u8(&cursor);
        reserved_in_block = cursor_u8(&cursor);
        cursor_skip(&cursor, reserved_in_header);
    }
    uint32_t first_block = cursor_u32(&cursor);
    uint16_t blocks = cursor_u16(&cursor);
    unsigned method = cursor_u16(&cursor) & METHOD_MASK;
    size_t size = cursor_u32(&entry);
    bool starts_first_folder = cursor_unsigned(&entry, 6) == 0;
    if (flags & IS_PART_OF_SET || method > METHOD_MSZIP || entry.failed || !starts_first_folder)
        return false;

    cursor_seek(&cursor, first_block);
    for (; blocks > 0 && out->size < size && !cursor.failed; blocks--) {
        cursor_u32(&cursor); // a checksum
        uint16_t packed_size = cursor_u16(&cursor);
        uint16_t unpacked_size = cursor_u16(&cursor);
        cursor_skip(&cursor, reserved_in_block);
        Cursor packed = cursor_slice(&cursor, packed_size);
        if (method == METHOD_STORED)
            buffer_append(out, cursor_bytes(&packed, packed_size).data,
                          packed.failed ? 0 : packed_size);
        else if (!inflate_block(stream, packed, unpacked_size, out))
            return false;
    }
    bool is_whole = out->size >= size;
    out->size = MIN_OF(out->size, size);
    return is_whole;
}

File *cabinet_unpack(File *cabinet) {
    if (!cabinet)
        return NULL;
    Buffer packed = {0};
    Buffer contents = {0};
    z_stream stream = {0};
    uint64_t size = file_identity(cabinet).size;
    bool done = size <= INT32_MAX && file_append_to(cabinet, 0, size, &packed) &&
                inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                unpack(cursor_over(buffer_bytes(&packed)), &stream, &contents);
    inflateEnd(&stream);
    File *file = done ? file_from_memory(&contents) : NULL;
    buffer_deinit(&packed);
    buffer_deinit(&contents);
    file_release(cabinet);
    return file;
}
