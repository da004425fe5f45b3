#include "binary/elf/call_frames.h"

#include "base/sorted.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    LARGEST_TABLE = 1 << 29,
    FORMAT_BITS = 0x0f,
    BASE_BITS = 0x70
};

uint64_t call_frames_read_pointer(const CallFrames *frames, Cursor *cursor, uint8_t encoding,
                                  uint64_t section_address) {
    uint64_t base = 0;
    if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
        base = section_address + cursor->position;
    else if ((encoding & BASE_BITS) == DW_EH_PE_datarel)
        base = section_address;
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_sdata4:
        return base + (uint64_t)cursor_signed(cursor, 4);
    case DW_EH_PE_absptr:
        return base + cursor_unsigned(cursor, frames->elf->word_size);
    case DW_EH_PE_uleb128:
        return base + cursor_uleb128(cursor);
    case DW_EH_PE_sleb128:
        return base + (uint64_t)cursor_sleb128(cursor);
    case DW_EH_PE_udata2:
        return base + cursor_u16(cursor);
    case DW_EH_PE_sdata2:
        return base + (uint64_t)cursor_signed(cursor, 2);
    case DW_EH_PE_udata4:
        return base + cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return base + cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

typedef struct {
    Cursor body;
    bool is_common;
    uint64_t common_offset;
} Record;

// Steps over one record of either kind.
static bool read_record(const CallFrames *frames, Cursor *cursor, Record *record) {
    uint64_t length = cursor_u32(cursor);
    bool is_wide = length == UINT32_MAX;
    if (is_wide)
        length = cursor_u64(cursor);
    record->body = cursor_slice(cursor, length);
    size_t id_position = record->body.position;
    if (frames->is_eh_frame) {
        uint64_t distance = cursor_u32(&record->body);
        record->is_common = distance == 0;
        record->common_offset = id_position - distance;
    } else {
        record->common_offset = is_wide ? cursor_u64(&record->body) : cursor_u32(&record->body);
        record->is_common = record->common_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
    }
    return !record->body.failed;
}

static bool read_record_at(const CallFrames *frames, uint64_t offset, Record *record) {
    Cursor cursor = elf_cursor(frames->elf, &frames->section);
    return cursor_seek(&cursor, offset) && read_record(frames, &cursor, record);
}

static void read_augmentation(const CallFrames *frames, const char *letters, Cursor data,
                              CallFrameEntry *entry) {
    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->pointer_encoding = cursor_u8(&data);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
        else if (*letters == 'L')
            cursor_u8(&data);
        else if (*letters == 'P')
            call_frames_read_pointer(frames, &data, cursor_u8(&data), 0);
    }
}

static bool read_entry(const CallFrames *frames, Record function, CallFrameEntry *entry) {
    Record common;
    if (function.is_common || !read_record_at(frames, function.common_offset, &common) ||
        !common.is_common)
        return false;
    *entry = (CallFrameEntry){.pointer_encoding = DW_EH_PE_absptr};
    uint8_t version = cursor_u8(&common.body);
    const char *augmentation = cursor_string(&common.body);
    bool augmented = augmentation[0] == 'z';
    if (!augmented && augmentation[0] && strcmp(augmentation, "S") != 0)
        return false;
    if (version >= 4)
        cursor_skip(&common.body, 2); // the sizes of an address and of a segment selector
    entry->code_alignment = cursor_uleb128(&common.body);
    entry->data_alignment = cursor_sleb128(&common.body);
    entry->return_register = version == 1 ? cursor_u8(&common.body) : cursor_uleb128(&common.body);
    Cursor data = cursor_slice(&common.body, augmented ? cursor_uleb128(&common.body) : 0);
    read_augmentation(frames, augmentation, data, entry);
    entry->common_program = common.body;

    uint8_t encoding = entry->pointer_encoding;
    entry->start = call_frames_read_pointer(frames, &function.body, encoding, frames->address);
    entry->size = call_frames_read_pointer(frames, &function.body, encoding & FORMAT_BITS, 0);
    if (augmented)
        cursor_skip(&function.body, cursor_uleb128(&function.body));
    entry->program = function.body;
    return !common.body.failed && !function.body.failed;
}

bool call_frames_find(const CallFrames *frames, uint64_t address, CallFrameEntry *entry) {
    size_t count = VECTOR_COUNT_UP_TO(&frames->index, address);
    Record record;
    return count > 0 && read_record_at(frames, frames->index.items[count - 1].offset, &record) &&
           read_entry(frames, record, entry) && address - entry->start < entry->size;
}

static bool index_by_scanning(CallFrames *frames) {
    Cursor cursor = elf_cursor(frames->elf, &frames->section);
    while (cursor_remaining(&cursor)) {
        size_t offset = cursor.position;
        Record record;
        CallFrameEntry entry;
        // Functions that the linker dropped are left at address 0.
        if (!read_record(frames, &cursor, &record) || !read_entry(frames, record, &entry) ||
            entry.start == 0 || entry.size == 0)
            continue;
        if (!VECTOR_PUSH(&frames->index, ((CallFrameIndexEntry){entry.start, offset})))
            return false;
    }
    return true;
}

// Takes the section's address, and the index if there is one, from .eh_frame_hdr.
static void read_search_table(CallFrames *frames, Cursor cursor, uint64_t table_address) {
    uint8_t version = cursor_u8(&cursor);
    uint8_t address_encoding = cursor_u8(&cursor);
    uint8_t count_encoding = cursor_u8(&cursor);
    uint8_t encoding = cursor_u8(&cursor);
    if (version != 1)
        return;
    frames->address = call_frames_read_pointer(frames, &cursor, address_encoding, table_address);
    uint64_t count = call_frames_read_pointer(frames, &cursor, count_encoding, table_address);
    if (count > cursor_remaining(&cursor) / 2 || !VECTOR_RESERVE(&frames->index, count))
        return;
    for (size_t i = 0; i < count; i++) {
        CallFrameIndexEntry *entry = &frames->index.items[i];
        entry->start = call_frames_read_pointer(frames, &cursor, encoding, table_address);
        entry->offset =
            call_frames_read_pointer(frames, &cursor, encoding, table_address) - frames->address;
    }
    frames->index.count = cursor.failed ? 0 : count;
}

static void finish_index(CallFrames *frames, bool loaded) {
    if (!loaded || (frames->index.count == 0 && !index_by_scanning(frames)) ||
        !VECTOR_SORT(&frames->index))
        frames->index.count = 0;
}

// For a file without section headers: the table ends with its segment at the latest.
static bool read_rest_of_segment(CallFrames *frames) {
    const ElfSegment *segment = elf_segment_at(frames->elf, frames->address);
    if (!segment)
        return false;
    uint64_t skipped = frames->address - segment->address;
    return file_append_to(frames->elf->file, segment->offset + skipped,
                          MIN_OF(segment->file_size - skipped, LARGEST_TABLE), &frames->section) &&
           file_unchanged(frames->elf->file);
}

void call_frames_load_eh_frame(CallFrames *frames, const ElfFile *elf) {
    *frames = (CallFrames){.elf = elf, .is_eh_frame = true};
    const ElfSegment *search = elf_segment_of_type(elf, PT_GNU_EH_FRAME);
    Buffer table = {0};
    if (search && search->file_size <= LARGEST_TABLE &&
        file_append_to(elf->file, search->offset, search->file_size, &table))
        read_search_table(frames, elf_cursor(elf, &table), search->address);
    buffer_deinit(&table);

    const ElfSection *section = elf_section_named(elf, ".eh_frame");
    if (section && (frames->address == 0 || frames->address == section->address)) {
        frames->address = section->address;
        finish_index(frames, section->size <= LARGEST_TABLE &&
                                 elf_read_section(elf, section, &frames->section));
    } else {
        finish_index(frames, frames->address != 0 && read_rest_of_segment(frames));
    }
}

void call_frames_load_debug_frame(CallFrames *frames, const ElfFile *elf) {
    *frames = (CallFrames){.elf = elf};
    finish_index(frames,
                 elf_read_section(elf, elf_section_named(elf, ".debug_frame"), &frames->section) &&
                     frames->section.size <= LARGEST_TABLE);
}

void call_frames_deinit(CallFrames *frames) {
    buffer_deinit(&frames->section);
    free(frames->index.items);
    *frames = (CallFrames){0};
}
