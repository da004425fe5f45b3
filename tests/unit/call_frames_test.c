// Our reading of real binaries' call frame information against libdw's.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gnu/libc-version.h>

#include "binary/elf/call_frame_program.h"
#include "random.h"
#include "testing.h"

static void assert_same_cfa(const UnwindRow *row, Dwarf_Frame *frame) {
    Dwarf_Op *operations;
    size_t count;
    REQUIRE(dwarf_frame_cfa(frame, &operations, &count) == 0 && count > 0);
    if (count == 1 && operations->atom == DW_OP_bregx) {
        assert_int_equal(row->cfa.kind, SAVED_IN_REGISTER);
        assert_int_equal(row->cfa.operand, operations->number);
        assert_int_equal(row->cfa_offset, operations->number2);
    } else {
        assert_int_equal(row->cfa.kind, SAVED_AS_EXPRESSION);
        assert_int_equal(row->expressions.data[row->cfa.operand + 1], operations->atom);
    }
}

static void assert_same_register(const UnwindRow *row, Dwarf_Frame *frame, int number) {
    Dwarf_Op memory[3];
    Dwarf_Op *operations;
    size_t count;
    REQUIRE(dwarf_frame_register(frame, number, memory, &operations, &count) == 0);
    SavedRegister ours = row->registers[number];
    if (count == 0) {
        // For a register that no instruction names, libdw has each ABI's own default.
        assert_in_range(ours.kind, SAVED_UNCHANGED, SAVED_NOWHERE);
    } else if (operations != memory) {
        assert_in_range(ours.kind, SAVED_AT_EXPRESSION, SAVED_AS_EXPRESSION);
        size_t first = operations->atom == DW_OP_call_frame_cfa;
        assert_int_equal(row->expressions.data[ours.operand + 1], operations[first].atom);
    } else if (operations->atom == DW_OP_regx) {
        assert_int_equal(ours.kind, SAVED_IN_REGISTER);
        assert_int_equal(ours.operand, operations->number);
    } else {
        bool is_value = operations[count - 1].atom == DW_OP_stack_value;
        uint64_t offset = count - is_value > 1 ? operations[1].number : 0;
        if (is_value && offset == 0 && ours.kind == SAVED_UNCHANGED)
            return; // the default for the stack pointer
        assert_int_equal(ours.kind, is_value ? SAVED_AS_OFFSET : SAVED_AT_OFFSET);
        assert_int_equal(ours.operand, offset);
    }
}

// False if neither has a row for the address.
static bool compare_at(const CallFrames *frames, Dwarf_CFI *cfi, uint64_t address) {
    Dwarf_Frame *frame = NULL;
    CallFrameEntry entry;
    bool found = call_frames_find(frames, address, &entry);
    assert_int_equal(found, dwarf_cfi_addrframe(cfi, address, &frame) == 0);
    if (!found)
        return false;
    UnwindRow row;
    REQUIRE(call_frame_program_run(frames, &entry, address, &row));
    bool is_signal_frame;
    assert_int_equal(dwarf_frame_info(frame, NULL, NULL, &is_signal_frame), entry.return_register);
    assert_int_equal(row.is_signal_frame, is_signal_frame);
    assert_same_cfa(&row, frame);
    for (int number = 0; number < REGISTER_COUNT; number++)
        assert_same_register(&row, frame, number);
    free(frame);
    return true;
}

static void compare_functions(const CallFrames *frames, Dwarf_CFI *cfi) {
    Random random = {1};
    size_t compared = 0;
    for (size_t i = 0; i < frames->index.count; i++) {
        CallFrameEntry entry;
        if (!call_frames_find(frames, frames->index.items[i].start, &entry))
            continue;
        compared += compare_at(frames, cfi, entry.start);
        compare_at(frames, cfi, entry.start + entry.size - 1);
        compare_at(frames, cfi, entry.start + entry.size);
        for (uint64_t seed = 0; seed < random_seeds(3); seed++)
            compare_at(frames, cfi, entry.start + random_below(&random, entry.size));
    }
    assert_true(compared > 20 && compared > frames->index.count * 9 / 10);
}

static ElfFile *open_elf(const char *path) {
    File *file;
    assert_ok(file_open(path, &file));
    ElfFile *elf = elf_file_open(file);
    REQUIRE(elf);
    return elf;
}

static void compare_with_libdw(const char *path) {
    ElfFile *elf = open_elf(path);
    Elf *handle = elf_begin(file_descriptor(elf->file), ELF_C_READ_MMAP, NULL);
    Dwarf_CFI *cfi = dwarf_getcfi_elf(handle);
    REQUIRE(cfi);
    CallFrames frames;
    call_frames_load_eh_frame(&frames, elf);
    compare_functions(&frames, cfi);
    call_frames_deinit(&frames);
    dwarf_cfi_end(cfi);
    elf_end(handle);
    elf_file_close(elf);
}

TEST(agrees_on_this_program) {
    compare_with_libdw("/proc/self/exe");
}

TEST(agrees_on_the_c_library) {
    Dl_info library;
    REQUIRE(dladdr(gnu_get_libc_version(), &library));
    compare_with_libdw(library.dli_fname);
}

static void assert_same_index(const ElfFile *elf, const CallFrames *expected) {
    CallFrames frames;
    call_frames_load_eh_frame(&frames, elf);
    assert_int_equal(frames.index.count, expected->index.count);
    assert_memory_equal(frames.index.items, expected->index.items,
                        frames.index.count * sizeof *frames.index.items);
    call_frames_deinit(&frames);
}

TEST(needs_only_the_sections_or_only_the_segments) {
    ElfFile *elf = open_elf("/proc/self/exe");
    CallFrames expected;
    call_frames_load_eh_frame(&expected, elf);
    ElfFile partial = *elf;
    partial.segments.count = 0;
    assert_same_index(&partial, &expected);
    partial = *elf;
    partial.sections.count = 0;
    assert_same_index(&partial, &expected);
    call_frames_deinit(&expected);
    elf_file_close(elf);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_on_this_program),
        cmocka_unit_test(agrees_on_the_c_library),
        cmocka_unit_test(needs_only_the_sections_or_only_the_segments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
