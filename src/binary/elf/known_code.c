#include "binary/elf/known_code.h"

#include "binary/elf/plt.h"

enum {
    // From the stack pointer to x0 in the kernel's signal frame. x30, sp and pc come last.
    ARM64_SAVED_REGISTERS = 312,
};

// As on a function's first instruction.
static UnwindRow row_at_entry(const Architecture *architecture) {
    UnwindRow row = {.cfa = {SAVED_IN_REGISTER, architecture->stack_pointer}};
    if (architecture->has_link_register) {
        row.return_address = (SavedRegister){SAVED_IN_REGISTER, architecture->return_address};
    } else {
        row.cfa_offset = architecture->word_size;
        row.return_address = (SavedRegister){SAVED_AT_OFFSET, -architecture->word_size};
    }
    return row;
}

static bool code_is(const ElfFile *elf, uint64_t address, const char *expected, size_t size) {
    char code[8];
    return elf_read_at(elf, address, code, size) && memcmp(code, expected, size) == 0;
}

// glibc ends the rows of clone() before its system call, as they would be wrong in the child.
static bool follows_clone_call(const ElfFile *elf, uint64_t address) {
    return elf->machine == EM_X86_64 && (code_is(elf, address - 7, "\xb8\x38\0\0\0\x0f\x05", 7) ||
                                         code_is(elf, address - 7, "\xb8\xb3\x01\0\0\x0f\x05", 7));
}

bool known_code_row(const ElfFile *elf, uint64_t address, UnwindRow *row) {
    if (elf->entry != 0 && address - elf->entry < KNOWN_ENTRY_CODE_SIZE) {
        *row = (UnwindRow){.return_address.kind = SAVED_NOWHERE};
        return true;
    }
    if (!plt_section_at(elf, address) && !follows_clone_call(elf, address))
        return false;
    *row = row_at_entry(elf->architecture);
    return true;
}

static bool is_arm64_signal_return(const ElfFile *elf, uint64_t address) {
    static const char CODE[] = "\x68\x11\x80\xd2\x01\x00\x00\xd4"; // mov x8, #139; svc #0
    if (address % 4 == 3) // seen from a handler, as a return address less one
        return code_is(elf, address + 1, CODE, 8);
    return code_is(elf, address, CODE, 8) || code_is(elf, address - 4, CODE, 8) ||
           code_is(elf, address - 8, CODE, 8);
}

bool known_code_signal_return_row(const ElfFile *elf, uint64_t address, UnwindRow *row) {
    if (elf->machine != EM_AARCH64 || !is_arm64_signal_return(elf, address))
        return false;
    *row = (UnwindRow){
        .cfa = {SAVED_IN_REGISTER, ARCHITECTURE_ARM64.stack_pointer},
        .cfa_offset = ARM64_SAVED_REGISTERS,
        .return_address = {SAVED_AT_OFFSET, 8 * REGISTER_COUNT},
        .is_signal_frame = true,
    };
    for (int32_t number = 0; number < REGISTER_COUNT; number++)
        row->registers[number] = (SavedRegister){SAVED_AT_OFFSET, 8 * number};
    return true;
}
