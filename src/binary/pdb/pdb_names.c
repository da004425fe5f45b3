#include "binary/pdb/pdb_names.h"

#include "binary/pdb/pdb_layout.h"

#include <stdlib.h>

enum {
    INFO_HEADER_SIZE = 28,
    FILES_HEADER_SIZE = 12,
    MOST_SCOPE_PIECES = 16,
    FIRST_WIDE_NUMBER = 0x8000,
};

enum {
    TYPE_CLASS = 0x1504,
    TYPE_STRUCT = 0x1505,
    TYPE_UNION = 0x1506,
    TYPE_INTERFACE = 0x1519,
    ID_FUNCTION = 0x1601,
    ID_METHOD = 0x1602,
    ID_STRING_LIST = 0x1604,
    ID_STRING = 0x1605,
};

static void indexed_deinit(PdbIndexedStream *stream) {
    buffer_deinit(&stream->contents);
    free(stream->offsets.items);
}

void pdb_names_deinit(PdbNames *names) {
    buffer_deinit(&names->files);
    indexed_deinit(&names->ids);
    indexed_deinit(&names->types);
    map_deinit(&names->functions);
    arena_deinit(&names->texts);
}

static const char *string_at(Cursor cursor, uint64_t offset) {
    cursor_skip(&cursor, offset);
    const char *text = cursor_string(&cursor);
    return *text ? text : NULL;
}

static void load_files(PdbNames *names) {
    Buffer storage = {0};
    Cursor info = msf_read(names->msf, PDB_STREAM_INFO, UINT32_MAX, &storage);
    cursor_skip(&info, INFO_HEADER_SIZE);
    Cursor stream_names = cursor_slice(&info, cursor_u32(&info));
    uint32_t count = cursor_u32(&info);
    cursor_u32(&info); // the capacity of the hash table
    for (int bit_vector = 0; bit_vector < 2; bit_vector++)
        cursor_skip(&info, (uint64_t)cursor_u32(&info) * sizeof(uint32_t));
    for (; count > 0 && !info.failed; count--) {
        Cursor name = stream_names;
        cursor_skip(&name, cursor_u32(&info));
        Bytes text = cursor_bytes(&name, sizeof "/names");
        uint32_t stream = cursor_u32(&info);
        if (text.size && memcmp(text.data, "/names", text.size) == 0) {
            msf_read(names->msf, stream, UINT32_MAX, &names->files);
            break;
        }
    }
    buffer_deinit(&storage);
}

const char *pdb_names_file(PdbNames *names, uint32_t offset) {
    if (!names->files_loaded)
        load_files(names);
    names->files_loaded = true;
    return string_at(cursor_over(buffer_bytes(&names->files)),
                     FILES_HEADER_SIZE + (uint64_t)offset);
}

static void load_indexed(const Msf *msf, uint32_t number, PdbIndexedStream *stream) {
    stream->loaded = true;
    Cursor cursor = msf_read(msf, number, UINT32_MAX, &stream->contents);
    cursor_u32(&cursor); // the version
    uint32_t header_size = cursor_u32(&cursor);
    stream->first_index = cursor_u32(&cursor);
    cursor_seek(&cursor, header_size);
    while (cursor_remaining(&cursor) && VECTOR_PUSH(&stream->offsets, (uint32_t)cursor.position))
        pdb_record_read(&cursor);
}

static PdbRecord record_at(PdbNames *names, uint32_t number, uint32_t index) {
    PdbIndexedStream *stream = number == PDB_STREAM_IDS ? &names->ids : &names->types;
    if (!stream->loaded)
        load_indexed(names->msf, number, stream);
    if (index - stream->first_index >= stream->offsets.count)
        return (PdbRecord){0};
    Cursor cursor = cursor_over(buffer_bytes(&stream->contents));
    cursor_seek(&cursor, stream->offsets.items[index - stream->first_index]);
    return pdb_record_read(&cursor);
}

// A number is its own 16 bits, or these say what kind of number follows.
static void skip_number(Cursor *cursor) {
    static const uint8_t SIZES[] = {1, 2, 2, 4, 4, 4, 8, 10, 16, 8, 8};
    size_t lead = cursor_u16(cursor);
    if (lead >= FIRST_WIDE_NUMBER + COUNT_OF(SIZES))
        cursor_fail(cursor);
    else if (lead >= FIRST_WIDE_NUMBER)
        cursor_skip(cursor, SIZES[lead - FIRST_WIDE_NUMBER]);
}

static void append_class(PdbNames *names, uint32_t index, Buffer *out) {
    PdbRecord type = record_at(names, PDB_STREAM_TYPES, index);
    if (type.kind != TYPE_CLASS && type.kind != TYPE_STRUCT && type.kind != TYPE_INTERFACE &&
        type.kind != TYPE_UNION)
        return;
    cursor_skip(&type.body, type.kind == TYPE_UNION ? 8 : 16); // members and bases
    skip_number(&type.body);                                   // its size
    buffer_append_text(out, cursor_string(&type.body));
}

// A long string has its beginning in a list of others.
static void append_namespace(PdbNames *names, uint32_t id, Buffer *out) {
    PdbRecord string = record_at(names, PDB_STREAM_IDS, id);
    if (string.kind != ID_STRING)
        return;
    PdbRecord list = record_at(names, PDB_STREAM_IDS, cursor_u32(&string.body));
    uint32_t count = list.kind == ID_STRING_LIST ? cursor_u32(&list.body) : 0;
    for (uint32_t i = 0; i < MIN_OF(count, MOST_SCOPE_PIECES); i++) {
        PdbRecord piece = record_at(names, PDB_STREAM_IDS, cursor_u32(&list.body));
        cursor_u32(&piece.body);
        buffer_append_text(out, cursor_string(&piece.body));
    }
    buffer_append_text(out, cursor_string(&string.body));
}

const char *pdb_names_function(PdbNames *names, uint32_t id) {
    char *known = map_get(&names->functions, id);
    PdbRecord function = record_at(names, PDB_STREAM_IDS, id);
    if (known || (function.kind != ID_FUNCTION && function.kind != ID_METHOD))
        return known;
    Buffer name = {0};
    uint32_t scope = cursor_u32(&function.body);
    cursor_u32(&function.body); // its type
    (function.kind == ID_METHOD ? append_class : append_namespace)(names, scope, &name);
    buffer_printf(&name, "%s%s", name.size ? "::" : "", cursor_string(&function.body));
    const char *text = buffer_text(&name);
    known = name.failed || !name.size ? NULL : arena_copy_text(&names->texts, text, name.size);
    buffer_deinit(&name);
    return known && map_put(&names->functions, id, known) ? known : NULL;
}
