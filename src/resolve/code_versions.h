// The code that JIT compilers made, over time. One function can have many bodies, and one address
// can hold many functions in turn.
#pragma once

#include "resolve/address_space.h"
#include "resolve/managed_lines.h"

typedef struct {
    uint32_t name; // in CodeSet.names; 0 if the location is not in compiled code
    bool borrows_frame;
} CompiledLocation;

// A zeroed set is empty.
typedef struct {
    Map by_pid;
    StringTable names;
    Arena il_maps;
    AssemblySet assemblies;
    VECTOR(CompiledLocation) by_location;
    uint64_t generation; // the number of versions added
    uint64_t located;

    uint64_t time;                    // of the sample in hand
    uint64_t valid_from, valid_until; // of the answers given since then
} CodeSet;

void code_set_deinit(CodeSet *set);
MUST_CHECK bool code_set_add(CodeSet *set, const CodeEvent *event);

// These two go around the look-ups for one sample. The space takes a new version once an answer
// given under its last one no longer holds.
void code_set_enter(CodeSet *set, AddressSpace *space, uint32_t pid, uint64_t time,
                    uint64_t *space_versions);
void code_set_leave(const CodeSet *set, AddressSpace *space);

// A named location in the body that holds the address at the sample's time, or 0.
uint32_t code_set_locate(CodeSet *set, CodeVersions *versions, uint64_t address, Profile *profile,
                         SymbolDirectories directories);

// Drops the false caller of each OSR body from a stack, innermost first. Gives the new count.
size_t code_set_merge_borrowed(const CodeSet *set, uint32_t *locations, size_t count);
