#include "import/zip/zip.h"

#include <stdlib.h>

enum {
    LOCAL_SIGNATURE = 0x04034b50,
    CENTRAL_SIGNATURE = 0x02014b50,
    END_SIGNATURE = 0x06054b50,
    LOCATOR64_SIGNATURE = 0x07064b50,
    END64_SIGNATURE = 0x06064b50,
    LOCAL_SIZE = 30,
    END_SIZE = 22,
    LOCATOR64_SIZE = 20,
    END64_SIZE = 56,
    LONGEST_FIELD = 0xffff,
    LARGEST_DIRECTORY = 64 << 20,
    MOST_ENTRIES = 100000,
    SIZES_FOLLOW_DATA = 8,
    EXTRA_ZIP64 = 1,
};

bool zip_recognise(const File *file) {
    uint32_t signature;
    return file_read(file, 0, &signature, sizeof signature) &&
           (signature == LOCAL_SIGNATURE || signature == END_SIGNATURE);
}

// The fields that a local header and a directory entry share.
static ZipEntry read_description(Cursor *cursor) {
    cursor_skip(cursor, 2);
    ZipEntry entry = {.flags = cursor_u16(cursor)};
    entry.method = cursor_u16(cursor);
    cursor_skip(cursor, 4);
    entry.checksum = cursor_u32(cursor);
    entry.stored_size = cursor_u32(cursor);
    entry.size = cursor_u32(cursor);
    return entry;
}

static void read_extra_fields(Cursor extra, ZipEntry *entry) {
    while (cursor_remaining(&extra)) {
        uint16_t kind = cursor_u16(&extra);
        Cursor field = cursor_slice(&extra, cursor_u16(&extra));
        uint64_t *values[] = {&entry->size, &entry->stored_size, &entry->header_offset};
        for (size_t i = 0; kind == EXTRA_ZIP64 && i < COUNT_OF(values); i++)
            if (*values[i] == UINT32_MAX && cursor_remaining(&field) >= 8)
                *values[i] = cursor_u64(&field);
    }
}

static Error *add_entry(Zip *zip, ZipEntry entry, Bytes name) {
    if (zip->entries.count == MOST_ENTRIES)
        return error_create("the zip archive has more than %d entries", MOST_ENTRIES);
    entry.name = name.size ? arena_copy_text(&zip->names, (const char *)name.data, name.size) : "";
    return entry.name && VECTOR_PUSH(&zip->entries, entry) ? NULL : error_no_memory();
}

static Error *read_directory(Zip *zip, Cursor cursor) {
    while (cursor_u32(&cursor) == CENTRAL_SIGNATURE) {
        cursor_skip(&cursor, 2);
        ZipEntry entry = read_description(&cursor);
        uint16_t name_size = cursor_u16(&cursor);
        uint16_t extra_size = cursor_u16(&cursor);
        uint16_t comment_size = cursor_u16(&cursor);
        cursor_skip(&cursor, 8);
        entry.header_offset = cursor_u32(&cursor);
        Bytes name = cursor_bytes(&cursor, name_size);
        read_extra_fields(cursor_slice(&cursor, extra_size), &entry);
        if (cursor_skip(&cursor, comment_size))
            TRY(add_entry(zip, entry, name));
    }
    return NULL;
}

static void read_end64(const File *file, Cursor locator, uint64_t *offset, uint64_t *size) {
    uint8_t bytes[END64_SIZE];
    if (cursor_u32(&locator) != LOCATOR64_SIGNATURE || !cursor_skip(&locator, 4) ||
        !file_read(file, cursor_u64(&locator), bytes, sizeof bytes))
        return;
    Cursor end = cursor_over((Bytes){bytes, sizeof bytes});
    if (cursor_u32(&end) != END64_SIGNATURE)
        return;
    cursor_seek(&end, 40);
    *size = cursor_u64(&end);
    *offset = cursor_u64(&end);
}

// Leaves the directory in `scratch`.
static bool load_directory(const File *file, Buffer *scratch) {
    uint64_t file_size = file_identity(file).size;
    size_t tail = MIN_OF(file_size, LOCATOR64_SIZE + END_SIZE + LONGEST_FIELD);
    if (!file_append_to(file, file_size - tail, tail, scratch))
        return false;
    for (size_t back = END_SIZE; back <= tail; back++) {
        Cursor end = cursor_over(buffer_bytes(scratch));
        cursor_seek(&end, tail - back);
        if (cursor_u32(&end) != END_SIGNATURE)
            continue;
        cursor_skip(&end, 8);
        uint64_t size = cursor_u32(&end);
        uint64_t offset = cursor_u32(&end);
        if (tail - back >= LOCATOR64_SIZE && cursor_seek(&end, tail - back - LOCATOR64_SIZE))
            read_end64(file, end, &offset, &size);
        scratch->size = 0;
        return size <= LARGEST_DIRECTORY && file_append_to(file, offset, size, scratch);
    }
    return false;
}

// For an archive that has lost its end.
static Error *walk_local_headers(Zip *zip, Buffer *scratch) {
    uint64_t file_size = file_identity(zip->file).size;
    for (uint64_t offset = 0;;) {
        uint8_t bytes[LOCAL_SIZE];
        Cursor header = cursor_over((Bytes){bytes, sizeof bytes});
        if (!file_read(zip->file, offset, bytes, sizeof bytes) ||
            cursor_u32(&header) != LOCAL_SIGNATURE)
            return NULL;
        ZipEntry entry = read_description(&header);
        size_t name_size = cursor_u16(&header);
        size_t extra_size = cursor_u16(&header);
        scratch->size = 0;
        if (!file_append_to(zip->file, offset + LOCAL_SIZE, name_size + extra_size, scratch))
            return NULL;
        Cursor rest = cursor_over(buffer_bytes(scratch));
        Bytes name = cursor_bytes(&rest, name_size);
        read_extra_fields(rest, &entry);
        entry.header_offset = offset;
        offset += LOCAL_SIZE + name_size + extra_size;
        if (entry.flags & SIZES_FOLLOW_DATA)
            entry.size = entry.stored_size = ZIP_UNKNOWN_SIZE;
        TRY(add_entry(zip, entry, name));
        offset += MIN_OF(entry.stored_size, file_size - offset);
    }
}

Error *zip_init(Zip *zip, const File *file) {
    *zip = (Zip){.file = file};
    Buffer scratch = {0};
    Error *error = NULL;
    if (load_directory(file, &scratch))
        error = read_directory(zip, cursor_over(buffer_bytes(&scratch)));
    zip->is_cut = zip->entries.count == 0;
    if (!error && zip->is_cut)
        error = walk_local_headers(zip, &scratch);
    if (!error && scratch.failed)
        error = error_no_memory();
    buffer_deinit(&scratch);
    return error;
}

void zip_deinit(Zip *zip) {
    free(zip->entries.items);
    arena_deinit(&zip->names);
}
