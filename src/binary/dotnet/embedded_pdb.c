#include "binary/dotnet/embedded_pdb.h"

#include <zlib.h>

enum {
    PE_SIGNATURE = 0x4550,
    EMBEDDED_SIGNATURE = 0x4244504d,
    MAGIC_64_BIT = 0x20b,
    HEADERS_READ = 8192,
    SECTION_SIZE = 40,
    DEBUG_DIRECTORY = 6,
    DEBUG_ENTRY_SIZE = 28,
    MOST_DEBUG_ENTRIES = 64,
    TYPE_EMBEDDED = 17,
    HIGHEST_DEFLATE_RATIO = 1032,
};

typedef struct {
    uint64_t offset, size;
} Extent;

static Extent find_debug_directory(Cursor headers) {
    cursor_seek(&headers, 0x3c);
    cursor_seek(&headers, cursor_u32(&headers));
    if (cursor_u32(&headers) != PE_SIGNATURE)
        return (Extent){0};
    cursor_skip(&headers, 2);
    unsigned sections = cursor_u16(&headers);
    cursor_skip(&headers, 12);
    uint16_t optional_size = cursor_u16(&headers);
    cursor_skip(&headers, 2);
    Cursor optional = cursor_slice(&headers, optional_size);
    cursor_skip(&optional,
                (cursor_u16(&optional) == MAGIC_64_BIT ? 110 : 94) + 8 * DEBUG_DIRECTORY);
    uint32_t address = cursor_u32(&optional);
    uint32_t size = cursor_u32(&optional);
    while (sections-- > 0 && !headers.failed) {
        Cursor section = cursor_slice(&headers, SECTION_SIZE);
        cursor_skip(&section, 12);
        uint32_t inside = address - cursor_u32(&section);
        if (inside < cursor_u32(&section))
            return (Extent){(uint64_t)cursor_u32(&section) + inside, size};
    }
    return (Extent){0};
}

static Extent find_embedded(Cursor entries) {
    while (cursor_skip(&entries, 12)) {
        uint32_t type = cursor_u32(&entries);
        uint32_t size = cursor_u32(&entries);
        cursor_skip(&entries, 4);
        uint32_t offset = cursor_u32(&entries);
        if (type == TYPE_EMBEDDED)
            return (Extent){offset, size};
    }
    return (Extent){0};
}

static bool expand(Cursor packed, Buffer *pdb) {
    if (cursor_u32(&packed) != EMBEDDED_SIGNATURE)
        return false;
    uint32_t size = cursor_u32(&packed);
    Bytes input = cursor_bytes(&packed, cursor_remaining(&packed));
    if (size > LARGEST_PORTABLE_PDB || size / HIGHEST_DEFLATE_RATIO > input.size)
        return false;
    z_stream stream = {.next_in = (Bytef *)input.data,
                       .avail_in = (uInt)input.size,
                       .next_out = buffer_reserve(pdb, size),
                       .avail_out = size};
    if (!stream.next_out || inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        return false;
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    pdb->size = stream.total_out;
    inflateEnd(&stream);
    return is_whole;
}

// Empty if it is not all in the file.
static Cursor load(const File *file, Extent extent, uint64_t most, Buffer *scratch) {
    scratch->size = 0;
    bool is_loaded = file_append_to(file, extent.offset, MIN_OF(extent.size, most), scratch);
    return cursor_over(is_loaded ? buffer_bytes(scratch) : (Bytes){0});
}

bool embedded_pdb_extract(const File *assembly, Buffer *pdb) {
    Buffer scratch = {0};
    Extent extent = {0, file_identity(assembly).size};
    extent = find_debug_directory(load(assembly, extent, HEADERS_READ, &scratch));
    extent = find_embedded(load(assembly, extent, MOST_DEBUG_ENTRIES * DEBUG_ENTRY_SIZE, &scratch));
    bool found = expand(load(assembly, extent, LARGEST_PORTABLE_PDB, &scratch), pdb);
    buffer_deinit(&scratch);
    return found;
}
