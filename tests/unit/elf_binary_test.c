// This program reads itself, as it is and with seeded damage.
#include <dlfcn.h>
#include <elf.h>

#include "base/text.h"
#include "binary/elf/elf_binary.h"
#include "binary/elf/elf_file.h"
#include "random.h"
#include "testing.h"

static const DebugSearch NOWHERE = {.path = "/program"};

typedef struct {
    uint64_t return_address;
    uint32_t line;
} CallSite;

__attribute__((noinline)) static void note_call(volatile CallSite *site, uint32_t line) {
    site->return_address = (uintptr_t)__builtin_return_address(0);
    site->line = line;
}

__attribute__((always_inline)) static inline void inlined_caller(volatile CallSite *site) {
    note_call(site, __LINE__);
}

static ElfFile *open_self(void) {
    File *file;
    assert_ok(file_open("/proc/self/exe", &file));
    ElfFile *elf = elf_file_open(file);
    REQUIRE(elf);
    return elf;
}

TEST(finds_the_name_line_and_inlining_of_a_call) {
    volatile CallSite site;
    const uint32_t outer_line = __LINE__ + 1;
    inlined_caller(&site);
    Dl_info self;
    REQUIRE(dladdr(&NOWHERE, &self));

    ElfFile *elf = open_self();
    bool has_debug_info = elf_section_named(elf, ".debug_info");
    Binary *binary = elf_binary_open(elf->file, &NOWHERE);
    elf_file_close(elf);
    REQUIRE(binary);
    uint64_t offset = site.return_address - 1 - (uintptr_t)self.dli_fbase;
    uint64_t address;
    REQUIRE(binary->format->address_of(binary, offset, &address));
    assert_string_equal(binary->format->symbol(binary, address).name, __func__);
    SourceFrames sources;
    binary->format->sources(binary, address, &sources);
    assert_int_equal(sources.count, has_debug_info ? 2 : 0);
    if (has_debug_info) {
        assert_string_equal(sources.frames[0].function, __func__);
        assert_int_equal(sources.frames[0].line, outer_line);
        assert_string_equal(sources.frames[1].function, "inlined_caller");
        assert_int_equal(sources.frames[1].line, site.line);
        assert_string_equal(text_base_name(sources.frames[1].file), text_base_name(__FILE__));
    }
    binary_release(binary);
}

TEST(names_the_stubs_that_call_other_libraries) {
    ElfFile *elf = open_self();
    Binary *binary = elf_binary_open(elf->file, &NOWHERE);
    REQUIRE(binary);
    bool found = false;
    for (size_t i = 0; i < elf->sections.count; i++) {
        const ElfSection *section = &elf->sections.items[i];
        for (uint64_t at = 0; text_starts_with(section->name, ".plt") && at < section->size; at++) {
            const char *name = binary->format->symbol(binary, section->address + at).name;
            found |= name && strcmp(name, "dladdr@plt") == 0;
        }
    }
    assert_true(found);
    binary_release(binary);
    elf_file_close(elf);
}

// Headers and the starts of sections steer the most, so they are hit the most.
static void damage(Buffer *image, const ElfFile *elf, Random *random) {
    static const char *const READ[] = {
        ".eh_frame",
        ".eh_frame_hdr",
        ".symtab",
        ".dynsym",
        ".rela.plt",
        ".debug_info",
        ".debug_info",
        ".debug_line",
        ".debug_rnglists",
        ".debug_abbrev",
        ".note.gnu.build-id",
        ".shstrtab",
        "no section: the headers",
        "no section: the headers",
    };
    const ElfSection *section = elf_section_named(elf, READ[random_below(random, COUNT_OF(READ))]);
    uint64_t start = section ? section->offset : 0;
    uint64_t size = section ? section->size : 1024;
    if (!section && random_below(random, 2)) {
        size = elf->sections.count * sizeof(Elf64_Shdr);
        start = image->size - size;
    }
    uint64_t most_hits = size / 64 >> random_below(random, 8);
    for (uint32_t hits = 1 + random_below(random, most_hits); hits > 0; hits--) {
        uint64_t at = start + random_below(random, 1 + random_below(random, size));
        uint64_t value = random_below(random, 3) ? random_magnitude(random) : UINT64_MAX;
        size_t length = (size_t)1 << random_below(random, 4);
        memcpy(image->data + at, &value, MIN_OF(length, image->size - at));
    }
}

static size_t length_of(const char *text) {
    return text ? strlen(text) : 0;
}

// Gives the length of the strings in the answers, each of which it thereby reads to its end.
static size_t ask_everything(Binary *binary, uint64_t address) {
    UnwindRow row;
    if (binary->format->unwind_row(binary, address, &row) && row.cfa.kind == SAVED_AS_EXPRESSION)
        assert_in_range(row.cfa.operand, 0, row.expressions.size - 1);
    Symbol symbol = binary->format->symbol(binary, address);
    size_t length = length_of(symbol.name);
    SourceFrames sources;
    binary->format->sources(binary, address, &sources);
    assert_in_range(sources.count, 0, DEEPEST_INLINING);
    for (size_t i = 0; i < sources.count; i++)
        length += length_of(sources.frames[i].function) + length_of(sources.frames[i].file) +
                  length_of(sources.frames[i].directory);
    return length;
}

TEST(damage_never_crashes) {
    ElfFile *elf = open_self();
    const ElfSection *code = elf_section_named(elf, ".text");
    REQUIRE(code);
    uint64_t answered = 0;
    for (uint64_t seed = 0; seed < random_seeds(100); seed++) {
        Random random = {seed};
        Buffer image = {0};
        REQUIRE(file_append_to(elf->file, 0, file_identity(elf->file).size, &image));
        damage(&image, elf, &random);
        if (seed % 16 == 0)
            image.size = random_below(&random, image.size);
        File *file = file_from_memory(&image);
        Binary *binary = elf_binary_open(file, &NOWHERE);
        file_release(file);
        if (!binary)
            continue;
        size_t length = ask_everything(binary, code->address - 32); // in the stubs
        for (int i = 0; i < 20; i++) {
            uint64_t reach = 1 + random_below(&random, code->size);
            length += ask_everything(binary, code->address + random_below(&random, reach));
        }
        answered += length > 0;
        binary_release(binary);
    }
    assert_true(answered > random_seeds(100) / 2);
    elf_file_close(elf);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_name_line_and_inlining_of_a_call),
        cmocka_unit_test(names_the_stubs_that_call_other_libraries),
        cmocka_unit_test(damage_never_crashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
