// What stack walking needs to know of a processor. Registers have their DWARF numbers.
#pragma once

#include "base/cursor.h"

enum {
    REGISTER_COUNT = 32,
    PERF_REGISTER_COUNT = 33
};

typedef struct {
    const char *name;
    uint8_t word_size;
    uint8_t stack_pointer;
    uint8_t frame_pointer;
    uint8_t return_address; // a real register only where calls use a link register
    bool has_link_register;
    uint64_t address_mask;    // clears the pointer authentication bits of a return address
    const uint8_t *from_perf; // for each of perf's PERF_REGISTER_COUNT numbers, ours
} Architecture;

extern const Architecture ARCHITECTURE_X86_64;
extern const Architecture ARCHITECTURE_X86;
extern const Architecture ARCHITECTURE_ARM64;

typedef struct {
    const Architecture *architecture;
    uint64_t pc;
    uint32_t known; // bit N says that values[N] is valid
    uint64_t values[REGISTER_COUNT];
} Registers;

// The registers to ask perf for, as a bit for each of its numbers.
uint64_t architecture_perf_mask(const Architecture *architecture);
// Reads the values that a perf sample holds for `mask`. False without a pc and a stack pointer.
bool registers_read_perf(Registers *registers, const Architecture *architecture, uint64_t mask,
                         Cursor *cursor);

static inline bool registers_has(const Registers *registers, uint64_t number) {
    return number < REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void registers_set(Registers *registers, unsigned number, uint64_t value) {
    registers->values[number] = value;
    registers->known |= UINT32_C(1) << number;
}
