// The headers of the events in a block, and the numbering that shows which were lost.
#include "import/nettrace/nettrace_reader.h"

#include "import/windows_values.h"

enum {
    BLOCK_IS_COMPRESSED = 1,
    HAS_KIND = 1,
    HAS_WRITER = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_ACTIVITY = 16, // or labels
    HAS_RELATED_ACTIVITY = 32,
    HAS_SIZE = 128,
    FORGET_THREADS = 1,
    FORGET_KINDS = 2,
};

typedef struct {
    uint64_t ticks, thread, writer, size;
    uint32_t kind, sequence, cpu, stack, labels;
} Row;

// A field that is left out keeps its value from the row before.
static Bytes read_compressed(Cursor *block, bool is_old, Row *row) {
    uint8_t has = cursor_u8(block);
    if (has & HAS_KIND)
        row->kind = (uint32_t)cursor_uleb128(block);
    if (has & HAS_WRITER) {
        row->sequence += (uint32_t)cursor_uleb128(block);
        row->writer = cursor_uleb128(block);
        row->cpu = (uint32_t)cursor_uleb128(block);
    }
    row->sequence += !is_old || row->kind != 0;
    if (has & HAS_THREAD)
        row->thread = cursor_uleb128(block);
    if (has & HAS_STACK)
        row->stack = (uint32_t)cursor_uleb128(block);
    row->ticks += cursor_uleb128(block);
    if (is_old)
        cursor_skip(block, (has & HAS_ACTIVITY ? GUID_SIZE : 0u) +
                               (has & HAS_RELATED_ACTIVITY ? GUID_SIZE : 0u));
    else if (has & HAS_ACTIVITY)
        row->labels = (uint32_t)cursor_uleb128(block);
    if (has & HAS_SIZE)
        row->size = cursor_uleb128(block);
    return cursor_bytes(block, row->size);
}

static Bytes read_plain(Cursor *block, bool is_old, Row *row) {
    Cursor rest = cursor_slice(block, cursor_u32(block));
    row->kind = cursor_u32(&rest) & INT32_MAX;
    row->sequence = cursor_u32(&rest);
    row->thread = cursor_u64(&rest);
    row->writer = cursor_u64(&rest);
    row->cpu = cursor_u32(&rest);
    row->stack = cursor_u32(&rest);
    row->ticks = cursor_u64(&rest);
    if (is_old)
        cursor_skip(&rest, 2 * GUID_SIZE);
    else
        row->labels = cursor_u32(&rest);
    Bytes payload = cursor_bytes(&rest, cursor_u32(&rest));
    if (rest.failed)
        cursor_fail(block);
    else if (is_old)
        cursor_skip(block, MIN_OF(-block->position % 4, cursor_remaining(block)));
    return payload;
}

// A number that goes back is that of a new thread with the same id.
static void count_gap(NettraceReader *reader, NettraceThread *writer, uint32_t last_before) {
    if (last_before > writer->sequence && last_before != UINT32_MAX)
        reader->lost += last_before - writer->sequence;
}

static Error *see_row(NettraceReader *reader, const Row *row, Bytes payload) {
    NettraceThread *writer = nettrace_thread(reader, row->writer);
    NettraceEvent event = {
        .kind = map_get(&reader->kinds, row->kind),
        .thread = row->thread == row->writer ? writer : nettrace_thread(reader, row->thread),
        .stack = map_get(&reader->stacks, row->stack),
        .time = ticks_in_nanoseconds(row->ticks, reader->frequency) + 1,
        .writer = (uint32_t)row->writer,
        .cpu = row->cpu == UINT32_MAX ? 0 : row->cpu,
        .payload = payload,
    };
    if (!writer || !event.thread)
        return error_no_memory();
    count_gap(reader, writer, row->sequence - 1);
    writer->sequence = row->sequence;
    reader->records++;
    reader->last_time = MAX_OF(reader->last_time, event.time);
    const uint32_t *version = map_get(&reader->label_versions, row->labels);
    if (event.kind)
        event.version = version ? *version : event.kind->version;
    if (reader->record_sink.see)
        return nettrace_give_record(reader, &event, row->cpu);
    if (!event.kind) {
        reader->skipped++;
        return NULL;
    }
    return nettrace_see_event(reader, &event);
}

Error *nettrace_read_rows(NettraceReader *reader, Cursor *block, bool is_metadata) {
    bool is_old = reader->version < NETTRACE_INDEXED_VERSION;
    uint16_t header_size = cursor_u16(block);
    bool is_compressed = cursor_u16(block) & BLOCK_IS_COMPRESSED;
    cursor_seek(block, MAX_OF(header_size, 4));
    for (Row row = {0}; cursor_remaining(block);) {
        Bytes payload = (is_compressed ? read_compressed : read_plain)(block, is_old, &row);
        if (block->failed)
            break;
        TRY(is_metadata ? nettrace_read_old_kind(reader, cursor_over(payload))
                        : see_row(reader, &row, payload));
    }
    return NULL;
}

Error *nettrace_read_sequence_point(NettraceReader *reader, Cursor *block) {
    bool is_old = reader->version < NETTRACE_INDEXED_VERSION;
    cursor_skip(block, 8);
    uint32_t flags = is_old ? 0 : cursor_u32(block);
    for (uint32_t count = cursor_u32(block); count > 0; count--) {
        uint64_t id = is_old ? cursor_u64(block) : cursor_uleb128(block);
        uint32_t sequence = is_old ? cursor_u32(block) : (uint32_t)cursor_uleb128(block);
        if (block->failed)
            break;
        NettraceThread *writer = nettrace_thread(reader, id);
        if (!writer)
            return error_no_memory();
        count_gap(reader, writer, sequence);
        writer->sequence = MAX_OF(writer->sequence, sequence);
    }
    map_deinit(&reader->stacks);
    map_deinit(&reader->label_versions);
    if (flags & FORGET_THREADS)
        map_deinit(&reader->threads);
    if (flags & FORGET_KINDS)
        map_deinit(&reader->kinds);
    return NULL;
}
