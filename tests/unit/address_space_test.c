#include "random.h"
#include "resolve/address_space.h"
#include "testing.h"

enum {
    PAGES = 48,
    PAGE = 4096,
    MODULES = 3
};

typedef struct {
    Module *module;
    uint64_t file_offset;
} Page;

static void assert_matches(const AddressSpace *space, const Page *pages) {
    for (uint64_t page = 0; page < PAGES; page++) {
        const Mapping *found = address_space_find(space, page * PAGE);
        assert_ptr_equal(address_space_find(space, page * PAGE + PAGE - 1), found);
        assert_ptr_equal(found ? found->module : NULL, pages[page].module);
        if (found)
            assert_int_equal(found->file_offset + page * PAGE - found->start,
                             pages[page].file_offset);
    }
}

// True if a page that had a meaning now has another.
static bool map_pages(Page *pages, Mapping mapping) {
    bool changed = false;
    for (uint64_t address = mapping.start; address < mapping.end; address += PAGE) {
        Page *old = &pages[address / PAGE];
        Page page = {mapping.module, mapping.file_offset + address - mapping.start};
        changed |=
            old->module && (old->module != page.module || old->file_offset != page.file_offset);
        *old = page;
    }
    return changed;
}

static void map_at_random(Random *random, Module **modules) {
    Page pages[PAGES] = {0};
    uint64_t versions = 1;
    AddressSpace space = {.version = versions};
    for (int i = 0; i < 40; i++) {
        Mapping mapping = {.start = random_below(random, PAGES - 10) * (uint64_t)PAGE};
        mapping.end = mapping.start + random_below(random, 10) * (uint64_t)PAGE;
        mapping.file_offset = random_below(random, 2) ? mapping.start : PAGE;
        mapping.module = modules[random_below(random, MODULES)];
        uint64_t version = space.version;
        assert_true(address_space_map(&space, mapping, &versions));
        assert_int_equal(space.version != version, map_pages(pages, mapping));
        assert_matches(&space, pages);
    }
    AddressSpace copy = {0};
    assert_true(address_space_copy(&copy, &space));
    address_space_deinit(&space);
    assert_matches(&copy, pages);
    assert_int_equal(modules[0]->mappings + modules[1]->mappings + modules[2]->mappings,
                     copy.mappings.count);
    address_space_deinit(&copy);
}

TEST(matches_an_array_of_pages) {
    Module *modules[MODULES];
    for (size_t i = 0; i < MODULES; i++) {
        modules[i] = calloc(1, sizeof(Module));
        REQUIRE(modules[i]);
    }
    for (uint64_t seed = 0; seed < random_seeds(50); seed++)
        map_at_random(&(Random){seed}, modules);
    for (size_t i = 0; i < MODULES; i++) {
        assert_int_equal(modules[i]->mappings, 0);
        free(modules[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_an_array_of_pages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
