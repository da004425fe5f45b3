#include "binary/elf/plt.h"

#include "base/sorted.h"
#include "base/text.h"

#include <stdlib.h>

enum {
    STUB_SIZE = 16,
    SHORT_STUB_SIZE = 8,
    SYMBOL_SIZE = sizeof(Elf64_Sym)
};

// A stub jumps through a slot, and the relocation of that slot says where to.
typedef struct {
    uint64_t slot;
    uint64_t address;
    uint32_t size;
} Stub;

typedef struct {
    const ElfFile *elf;
    const ElfSymbols *symbols;
    ElfSymbols *out;
    VECTOR(Stub) stubs;
    Buffer dynamic_symbols, dynamic_names, contents;
} PltReader;

static bool is_plt(const ElfSection *section) {
    return (section->flags & SHF_EXECINSTR) &&
           (text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0);
}

const ElfSection *plt_section_at(const ElfFile *elf, uint64_t address) {
    const ElfSection *section = elf_code_section_at(elf, address);
    return section && is_plt(section) ? section : NULL;
}

// jmp *slot(%rip), after an optional endbr64 and bnd prefix.
static bool decode_x86_64(Cursor code, uint64_t section_address, uint64_t *slot) {
    uint8_t byte = cursor_u8(&code);
    if (byte == 0xf3 && cursor_skip(&code, 3))
        byte = cursor_u8(&code);
    if (byte == 0xf2)
        byte = cursor_u8(&code);
    if (byte != 0xff || cursor_u8(&code) != 0x25)
        return false;
    uint64_t distance = (uint64_t)cursor_signed(&code, 4);
    *slot = section_address + code.position + distance;
    return !code.failed;
}

// adrp x16, slot; ldr x17, [x16, slot]
static bool decode_arm64(Cursor code, uint64_t section_address, uint64_t *slot) {
    uint64_t page = (section_address + code.position) & ~UINT64_C(0xfff);
    uint32_t adrp = cursor_u32(&code);
    uint32_t ldr = cursor_u32(&code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return false;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    pages = (pages ^ 0x100000) - 0x100000;
    *slot = page + (pages << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
    return true;
}

static bool find_stubs(PltReader *reader, const ElfSection *section) {
    reader->contents.size = 0;
    if (!elf_read_section(reader->elf, section, &reader->contents))
        return true;
    bool is_arm64 = reader->elf->machine == EM_AARCH64;
    Cursor cursor = elf_cursor(reader->elf, &reader->contents);
    // Stubs come in several sizes, so each place where one could start is tried.
    while (cursor_remaining(&cursor)) {
        Stub stub = {.address = section->address + cursor.position, .size = STUB_SIZE};
        bool found = is_arm64 ? decode_arm64(cursor, section->address, &stub.slot)
                              : decode_x86_64(cursor, section->address, &stub.slot);
        if (found && !VECTOR_PUSH(&reader->stubs, stub))
            return false;
        cursor_skip(&cursor, is_arm64 ? 4 : SHORT_STUB_SIZE);
    }
    return true;
}

static const char *target_name(const PltReader *reader, uint64_t symbol, uint64_t addend) {
    if (symbol == 0) { // an ifunc of this binary, known by the address of its resolver
        const SymbolEntry *resolver = symbol_table_find(&reader->symbols->table, addend);
        return resolver ? resolver->name : "";
    }
    Cursor symbols = elf_cursor(reader->elf, &reader->dynamic_symbols);
    Cursor names = elf_cursor(reader->elf, &reader->dynamic_names);
    cursor_seek(&symbols, symbol * SYMBOL_SIZE);
    cursor_seek(&names, cursor_u32(&symbols));
    return cursor_string(&names);
}

static bool add_stub(PltReader *reader, const Stub *stub, const char *target) {
    size_t length = strcspn(target, "@");
    char *name = arena_allocate(&reader->out->names, length + sizeof "@plt");
    if (!name)
        return false;
    memcpy(name, target, length);
    memcpy(name + length, "@plt", sizeof "@plt");
    SymbolEntry entry = {.start = stub->address, .name = name, .size = stub->size};
    return VECTOR_PUSH(&reader->out->table, entry);
}

static bool name_stubs(PltReader *reader, const ElfSection *relocations) {
    reader->contents.size = 0;
    if (!elf_read_section(reader->elf, relocations, &reader->contents))
        return true;
    Cursor cursor = elf_cursor(reader->elf, &reader->contents);
    while (cursor_remaining(&cursor) >= sizeof(Elf64_Rela)) {
        uint64_t slot = cursor_u64(&cursor);
        uint64_t symbol = ELF64_R_SYM(cursor_u64(&cursor));
        uint64_t addend = cursor_u64(&cursor);
        size_t count = VECTOR_COUNT_UP_TO(&reader->stubs, slot);
        if (count == 0 || reader->stubs.items[count - 1].slot != slot)
            continue;
        const char *target = target_name(reader, symbol, addend);
        if (*target && !add_stub(reader, &reader->stubs.items[count - 1], target))
            return false;
    }
    return true;
}

static bool read_stubs(PltReader *reader) {
    const ElfFile *elf = reader->elf;
    for (size_t i = 0; i < elf->sections.count; i++)
        if (is_plt(&elf->sections.items[i]) && !find_stubs(reader, &elf->sections.items[i]))
            return false;
    if (!VECTOR_SORT(&reader->stubs))
        return false;
    const ElfSection *dynamic = elf_section_of_type(elf, SHT_DYNSYM);
    elf_read_section(elf, dynamic, &reader->dynamic_symbols);
    elf_read_section(elf, elf_section_linked(elf, dynamic), &reader->dynamic_names);
    for (size_t i = 0; i < elf->sections.count; i++)
        if (elf->sections.items[i].type == SHT_RELA && (elf->sections.items[i].flags & SHF_ALLOC) &&
            !name_stubs(reader, &elf->sections.items[i]))
            return false;
    return symbol_table_seal(&reader->out->table);
}

bool plt_read_symbols(const ElfFile *elf, const ElfSymbols *symbols, ElfSymbols *stubs) {
    if (elf->architecture != &ARCHITECTURE_X86_64 && elf->architecture != &ARCHITECTURE_ARM64)
        return true;
    PltReader reader = {.elf = elf, .symbols = symbols, .out = stubs};
    bool done = read_stubs(&reader);
    free(reader.stubs.items);
    buffer_deinit(&reader.dynamic_symbols);
    buffer_deinit(&reader.dynamic_names);
    buffer_deinit(&reader.contents);
    return done;
}
