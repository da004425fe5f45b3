#include "import/jit/jit_files.h"

#include "base/map.h"
#include "import/jit/jit_names.h"

#include <inttypes.h>

enum {
    MAGIC = 0x4a695444,
    SWAPPED_MAGIC = 0x4454694a,
    HEADER_SIZE = 40,
    RECORD_HEADER_SIZE = 16,
    TIMES_ARE_CYCLES = 1,
    RECORD_LOAD = 0,
    RECORD_MOVE = 1,
    MOST_READ = 8192, // of a record: what follows the name is not needed
};

typedef struct {
    const File *file;
    EventSink sink;
    bool big_endian, has_times;
    Buffer bytes, name;
    Map names; // by index, for code that moves
    Arena texts;
} Dump;

bool jitdump_recognise(const File *file) {
    uint32_t magic;
    return file_read(file, 0, &magic, sizeof magic) && (magic == MAGIC || magic == SWAPPED_MAGIC);
}

// Empty unless the file has all of it.
static Cursor load(Dump *dump, uint64_t offset, size_t size) {
    dump->bytes.size = 0;
    bool is_loaded = file_append_to(dump->file, offset, size, &dump->bytes);
    Cursor cursor = cursor_over(is_loaded ? buffer_bytes(&dump->bytes) : (Bytes){0});
    cursor.big_endian = dump->big_endian;
    return cursor;
}

static Error *see_code(Dump *dump, uint32_t kind, uint64_t time, Cursor record) {
    CodeEvent code = {.pid = cursor_u32(&record), .until = UINT64_MAX};
    cursor_skip(&record, kind == RECORD_MOVE ? 20 : 12);
    code.start = cursor_u64(&record);
    code.size = cursor_u64(&record);
    uint64_t index = cursor_u64(&record);
    code.from = dump->has_times ? time : 0;
    const char *name = kind == RECORD_LOAD ? cursor_string(&record) : map_get(&dump->names, index);
    if (record.failed || !name)
        return NULL;
    if (kind == RECORD_LOAD) {
        char *copy = arena_copy_text(&dump->texts, name, strlen(name));
        if (!copy || !map_put(&dump->names, index, copy))
            return error_no_memory();
    }
    code.name = jit_name_merged(name, &dump->name, &code.borrows_frame);
    return event_emit(dump->sink, &(Event){.kind = EVENT_CODE, .code = code});
}

static Error *read_records(Dump *dump) {
    Cursor header = load(dump, 0, HEADER_SIZE);
    header.big_endian = dump->big_endian = cursor_u32(&header) == SWAPPED_MAGIC;
    cursor_skip(&header, 4);
    uint64_t offset = cursor_u32(&header);
    cursor_skip(&header, 20);
    dump->has_times = !(cursor_u64(&header) & TIMES_ARE_CYCLES);
    if (header.failed || offset < HEADER_SIZE)
        return error_create("the jitdump file is cut or damaged inside its header");

    for (uint64_t end = file_identity(dump->file).size; offset < end;) {
        Cursor record = load(dump, offset, RECORD_HEADER_SIZE);
        uint32_t kind = cursor_u32(&record);
        uint32_t size = cursor_u32(&record);
        uint64_t time = cursor_u64(&record);
        if (size < RECORD_HEADER_SIZE || size > end - offset)
            return event_emit_note(dump->sink, "jitdump_truncated",
                                   "The jitdump file is cut or damaged at offset %" PRIu64 ", so "
                                   "later code has no names. A perf map of the run may be whole.",
                                   offset);
        if (kind == RECORD_LOAD || kind == RECORD_MOVE)
            TRY(see_code(dump, kind, time,
                         load(dump, offset + RECORD_HEADER_SIZE,
                              MIN_OF(size - RECORD_HEADER_SIZE, MOST_READ))));
        offset += size;
    }
    return NULL;
}

Error *jitdump_import(const File *file, EventSink sink) {
    Dump dump = {.file = file, .sink = sink};
    Error *error = read_records(&dump);
    if (dump.bytes.failed || dump.name.failed)
        error = error_first(error_no_memory(), error);
    buffer_deinit(&dump.bytes);
    buffer_deinit(&dump.name);
    map_deinit(&dump.names);
    arena_deinit(&dump.texts);
    return error;
}
