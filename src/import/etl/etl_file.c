#include "import/etl/etl_file.h"

#include "import/etl/xpress.h"
#include "import/windows_values.h"

enum {
    FLAGS_LOSS = 0x06,
    FLAG_WIDE_CPU = 0x20,
    FLAG_COMPRESSED = 0x40,
    MODE_COMPRESSED = 0x04000000,
    COMPRESSION_LZNT1 = 2,
    COMPRESSION_HUFFMAN = 4,
    CLOCK_SYSTEM_TIME = 2,
    CLOCK_CYCLES = 3,
    FILETIME_FREQUENCY = 10000000,
    STATE_AT = 44,
    TIME_ZONE_SIZE = 176,
    LARGEST_RECORD = 0xffff,
};

#define FILETIME_OF_1970 UINT64_C(116444736000000000)

bool etl_recognise(const File *file) {
    uint8_t start[ETL_BUFFER_HEADER_SIZE + 8];
    if (!file_read(file, 0, start, sizeof start))
        return false;
    // There is no magic number, but the first record is always the header of the log.
    const uint8_t *record = start + ETL_BUFFER_HEADER_SIZE;
    return (record[2] == 1 || record[2] == 2) && record[3] == 0xc0 && record[6] == 0 &&
           record[7] == 0 && (start[54] == 4 || start[54] == 0) && start[55] == 0;
}

static bool read_log_header(EtlFile *etl, const EtlRecord *record) {
    Cursor cursor = cursor_over(record->payload);
    etl->buffer_size = cursor_u32(&cursor);
    etl->os_major = cursor_u8(&cursor);
    etl->os_minor = cursor_u8(&cursor);
    cursor_skip(&cursor, 2);
    etl->os_build = cursor_u32(&cursor);
    etl->cpus = cursor_u32(&cursor);
    uint64_t ended = cursor_u64(&cursor);
    cursor_skip(&cursor, 8);
    etl->mode = cursor_u32(&cursor);
    etl->buffer_count = cursor_u32(&cursor);
    cursor_skip(&cursor, 8);
    etl->events_lost = cursor_u32(&cursor);
    uint64_t megahertz = cursor_u32(&cursor);
    cursor_skip(&cursor, 2u * record->pointer_size + TIME_ZONE_SIZE + 8);
    etl->frequency = cursor_u64(&cursor);
    uint64_t started = cursor_u64(&cursor);
    uint32_t clock = cursor_u32(&cursor);
    etl->buffers_lost = cursor_u32(&cursor);

    if (clock == CLOCK_SYSTEM_TIME) {
        etl->frequency = FILETIME_FREQUENCY;
        etl->epoch = record->ticks > FILETIME_OF_1970 ? FILETIME_OF_1970 : 0;
    } else if (clock == CLOCK_CYCLES) {
        etl->frequency = megahertz * 1000000;
    }
    etl->is_clock_guessed = etl->frequency == 0;
    if (etl->is_clock_guessed)
        etl->frequency = FILETIME_FREQUENCY;
    etl->start_time = etl_time(etl, record->ticks);
    if (ended > started)
        etl->duration = ticks_in_nanoseconds(ended - started, FILETIME_FREQUENCY);
    if (started > FILETIME_OF_1970)
        etl->started = (started - FILETIME_OF_1970) / FILETIME_FREQUENCY;
    return !cursor.failed;
}

static Error *read_start(EtlFile *etl, Cursor start) {
    cursor_seek(&start, STATE_AT);
    uint16_t compression = cursor_u16(&start);
    cursor_seek(&start, ETL_BUFFER_HEADER_SIZE);
    EtlRecord record;
    if (!etl_record_next(&start, &record) || record.kind != ETL_KERNEL ||
        !read_log_header(etl, &record))
        return error_create("the ETL file is cut or damaged inside its header, at offset %d",
                            ETL_BUFFER_HEADER_SIZE);
    if ((etl->mode & MODE_COMPRESSED) &&
        (compression == COMPRESSION_LZNT1 || compression == COMPRESSION_HUFFMAN))
        return error_create("the ETL file is compressed with %s, and everprof reads only plain "
                            "Xpress; on Windows, 'xperf -merge IN OUT' writes it uncompressed",
                            compression == COMPRESSION_LZNT1 ? "LZNT1" : "Xpress and Huffman");
    return NULL;
}

Error *etl_file_init(EtlFile *etl, const File *file) {
    *etl = (EtlFile){.file = file};
    Buffer start = {0};
    size_t size = MIN_OF(file_identity(file).size, ETL_BUFFER_HEADER_SIZE + LARGEST_RECORD);
    Error *error = file_append_to(file, 0, size, &start)
                       ? read_start(etl, cursor_over(buffer_bytes(&start)))
                       : error_create("cannot read the start of the file");
    buffer_deinit(&start);
    return error;
}

uint64_t etl_time(const EtlFile *etl, uint64_t ticks) {
    return ticks_in_nanoseconds(ticks - MIN_OF(ticks, etl->epoch), etl->frequency) + 1;
}

BufferStatus etl_buffer_at(const EtlFile *etl, uint64_t offset, EtlBuffer *buffer) {
    uint8_t header[ETL_BUFFER_HEADER_SIZE];
    if (!file_read(etl->file, offset, header, sizeof header))
        return BUFFER_DAMAGED;
    if ((header[0] == 0 || header[0] == 0xff) && memcmp(header, header + 1, sizeof header - 1) == 0)
        return BUFFER_UNUSED;
    Cursor cursor = cursor_over((Bytes){header, sizeof header});
    *buffer = (EtlBuffer){.offset = offset, .stored_size = cursor_u32(&cursor)};
    uint32_t saved_size = cursor_u32(&cursor);
    cursor_seek(&cursor, 40);
    buffer->cpu = cursor_u16(&cursor);
    cursor_seek(&cursor, 48);
    buffer->filled_size = cursor_u32(&cursor);
    uint16_t flags = cursor_u16(&cursor);
    if (buffer->filled_size == 0)
        buffer->filled_size = MAX_OF(saved_size, ETL_BUFFER_HEADER_SIZE);
    if (!(flags & FLAG_WIDE_CPU))
        buffer->cpu &= 0xff;
    buffer->is_compressed = flags & FLAG_COMPRESSED;
    buffer->tells_of_loss = flags & FLAGS_LOSS;
    uint32_t most_filled = buffer->is_compressed ? ETL_LARGEST_BUFFER : buffer->stored_size;
    bool is_sound = buffer->stored_size >= ETL_BUFFER_HEADER_SIZE &&
                    buffer->stored_size <= ETL_LARGEST_BUFFER &&
                    buffer->filled_size >= ETL_BUFFER_HEADER_SIZE &&
                    buffer->filled_size <= most_filled;
    return is_sound ? BUFFER_FOUND : BUFFER_DAMAGED;
}

bool etl_buffer_load(const EtlFile *etl, const EtlBuffer *buffer, Buffer *scratch,
                     Buffer *records) {
    uint64_t start = buffer->offset + ETL_BUFFER_HEADER_SIZE;
    uint64_t in_file = file_identity(etl->file).size - start;
    size_t wanted = buffer->filled_size - ETL_BUFFER_HEADER_SIZE;
    records->size = scratch->size = 0;
    if (!buffer->is_compressed)
        return file_append_to(etl->file, start, MIN_OF(wanted, in_file), records) &&
               records->size == wanted;
    size_t stored = MIN_OF(buffer->stored_size - ETL_BUFFER_HEADER_SIZE, in_file);
    uint8_t *room = buffer_reserve(records, wanted + XPRESS_SLACK);
    if (!room || !file_append_to(etl->file, start, stored, scratch))
        return false;
    records->size = xpress_expand(buffer_bytes(scratch), room, wanted);
    return records->size == wanted;
}
