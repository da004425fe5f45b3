#include "binary/pdb/pdb_layout.h"

#include "base/sorted.h"

#include <stdlib.h>

#define CONTRIBUTIONS_WITH_COFF_SECTION UINT32_C(0xF13151E4)

enum {
    MACHINE_X86 = 0x14c,
    PAGE = 0x1000,
    SECTION_HEADER_SIZE = 40,
    SECTION_MAP_ENTRY_SIZE = 20,
    CONTRIBUTION_SIZE = 28,
    MOST_UNITS = UINT16_MAX,
    NO_STREAM = UINT16_MAX,
};

// Places in the list of optional streams.
enum {
    OPTIONAL_MOVES = 3,
    OPTIONAL_SECTIONS = 5,
    OPTIONAL_ORIGINAL_SECTIONS = 10,
};

static Cursor read_optional(const Msf *msf, Cursor list, size_t place, Buffer *storage) {
    cursor_skip(&list, place * sizeof(uint16_t));
    uint16_t stream = cursor_u16(&list);
    storage->size = 0;
    return msf_read(msf, list.failed ? NO_STREAM : stream, UINT32_MAX, storage);
}

static void read_moves(PdbLayout *layout, Cursor cursor) {
    while (cursor_remaining(&cursor)) {
        PdbMove move = {.from = cursor_u32(&cursor)};
        move.to = cursor_u32(&cursor);
        if (cursor.failed || !VECTOR_PUSH(&layout->moves, move))
            return;
    }
}

static void read_section_headers(PdbLayout *layout, Cursor cursor) {
    while (cursor_remaining(&cursor) >= SECTION_HEADER_SIZE) {
        Cursor header = cursor_slice(&cursor, SECTION_HEADER_SIZE);
        cursor_skip(&header, 8); // the name
        PdbSection section = {.size = cursor_u32(&header)};
        section.address = cursor_u32(&header);
        if (!VECTOR_PUSH(&layout->sections, section))
            return;
    }
}

// NGEN's PDBs give only the sizes of the sections, which lie one after another.
static void rebuild_sections(PdbLayout *layout, Cursor map) {
    cursor_u32(&map); // counts
    uint64_t address = PAGE;
    while (cursor_remaining(&map) >= SECTION_MAP_ENTRY_SIZE) {
        cursor_skip(&map, SECTION_MAP_ENTRY_SIZE - sizeof(uint32_t));
        PdbSection section = {(uint32_t)address, cursor_u32(&map)};
        address += ((uint64_t)section.size + PAGE - 1) / PAGE * PAGE;
        if (address > UINT32_MAX || !VECTOR_PUSH(&layout->sections, section))
            return;
    }
}

static void read_sections(PdbLayout *layout, const Msf *msf, Cursor optional, Cursor map) {
    Buffer storage = {0};
    read_moves(layout, read_optional(msf, optional, OPTIONAL_MOVES, &storage));
    size_t place = layout->moves.count ? OPTIONAL_ORIGINAL_SECTIONS : OPTIONAL_SECTIONS;
    read_section_headers(layout, read_optional(msf, optional, place, &storage));
    if (layout->sections.count == 0)
        rebuild_sections(layout, map);
    buffer_deinit(&storage);
}

static void read_units(PdbLayout *layout, Cursor cursor) {
    while (cursor_remaining(&cursor) && layout->units.count < MOST_UNITS) {
        cursor_skip(&cursor, 34); // its first contribution, and flags
        PdbUnitPlace unit = {.stream = cursor_u16(&cursor)};
        unit.symbols_size = cursor_u32(&cursor);
        unit.old_lines_size = cursor_u32(&cursor);
        unit.lines_size = cursor_u32(&cursor);
        cursor_skip(&cursor, 16); // source files
        cursor_string(&cursor);   // its name
        cursor_string(&cursor);   // its library
        msf_align(&cursor);
        if (cursor.failed || !VECTOR_PUSH(&layout->units, unit))
            return;
    }
}

static void read_contributions(PdbLayout *layout, Cursor cursor) {
    size_t entry_size = CONTRIBUTION_SIZE;
    if (cursor_u32(&cursor) == CONTRIBUTIONS_WITH_COFF_SECTION)
        entry_size += sizeof(uint32_t);
    while (cursor_remaining(&cursor) >= entry_size) {
        Cursor entry = cursor_slice(&cursor, entry_size);
        uint16_t section = (uint16_t)cursor_u32(&entry);
        PdbContribution part = {.start = pdb_layout_address(layout, section, cursor_u32(&entry))};
        part.size = cursor_u32(&entry);
        cursor_u32(&entry); // characteristics
        part.unit = cursor_u16(&entry);
        if (part.start && part.size && !VECTOR_PUSH(&layout->contributions, part))
            break;
    }
    if (!VECTOR_SORT(&layout->contributions))
        layout->contributions.count = 0;
}

void pdb_layout_init(PdbLayout *layout, const Msf *msf) {
    Buffer storage = {0};
    Cursor stream = msf_read(msf, PDB_STREAM_DBI, UINT32_MAX, &storage);
    Cursor header = cursor_slice(&stream, 64);
    cursor_skip(&header, 20); // versions, the age and the streams of hashes
    *layout = (PdbLayout){.publics_stream = cursor_u16(&header)};
    cursor_u16(&header);
    Cursor units = cursor_slice(&stream, cursor_u32(&header));
    Cursor contributions = cursor_slice(&stream, cursor_u32(&header));
    Cursor section_map = cursor_slice(&stream, cursor_u32(&header));
    cursor_skip(&stream, cursor_u32(&header)); // source files
    cursor_skip(&stream, cursor_u32(&header)); // type servers
    cursor_u32(&header);
    uint32_t optional_size = cursor_u32(&header);
    cursor_skip(&stream, cursor_u32(&header)); // for "edit and continue"
    cursor_u16(&header);                       // flags
    layout->is_x86 = cursor_u16(&header) == MACHINE_X86;

    read_sections(layout, msf, cursor_slice(&stream, optional_size), section_map);
    read_units(layout, units);
    read_contributions(layout, contributions);
    buffer_deinit(&storage);
}

void pdb_layout_deinit(PdbLayout *layout) {
    free(layout->sections.items);
    free(layout->contributions.items);
    free(layout->units.items);
    free(layout->moves.items);
}

uint64_t pdb_layout_original(const PdbLayout *layout, uint64_t address) {
    if (layout->moves.count == 0)
        return address;
    size_t count = VECTOR_COUNT_UP_TO(&layout->moves, address);
    const PdbMove *move = count ? &layout->moves.items[count - 1] : NULL;
    return move && move->to ? move->to + (address - move->from) : 0;
}

uint64_t pdb_layout_address(const PdbLayout *layout, uint16_t section, uint32_t offset) {
    if (section == 0 || section > layout->sections.count)
        return 0;
    return (uint64_t)layout->sections.items[section - 1].address + offset;
}

uint64_t pdb_layout_read_address(const PdbLayout *layout, Cursor *cursor) {
    uint32_t offset = cursor_u32(cursor);
    return pdb_layout_address(layout, cursor_u16(cursor), offset);
}

const PdbContribution *pdb_layout_contribution(const PdbLayout *layout, uint64_t address) {
    size_t count = VECTOR_COUNT_UP_TO(&layout->contributions, address);
    const PdbContribution *part = count ? &layout->contributions.items[count - 1] : NULL;
    return part && address - part->start < part->size ? part : NULL;
}
