// Each container against a plain array that does the same job.
#include "base/map.h"
#include "base/sorted.h"
#include "base/string_table.h"
#include "base/table.h"
#include "random.h"
#include "testing.h"

enum {
    KEYS = 500,
    OPERATIONS = 20000
};

TEST(map_matches_an_array) {
    static char values[7];
    void *model[KEYS] = {0};
    Random random = {1};
    Map map = {0};
    for (int i = 0; i < OPERATIONS; i++) {
        uint64_t slot = random_below(&random, KEYS);
        uint64_t key = slot << 40;
        assert_ptr_equal(map_get(&map, key), model[slot]);
        if (random_below(&random, 2)) {
            model[slot] = &values[i % 7];
            assert_true(map_put(&map, key, model[slot]));
        } else {
            assert_ptr_equal(map_remove(&map, key), model[slot]);
            model[slot] = NULL;
        }
    }
    size_t expected = 0;
    for (size_t slot = 0; slot < KEYS; slot++)
        expected += model[slot] != NULL;
    size_t visited = 0;
    for (size_t position = 0; map_next(&map, &position);)
        visited++;
    assert_int_equal(map.count, expected);
    assert_int_equal(visited, expected);
    map_deinit(&map);
}

TEST(table_numbers_keys_in_order_and_keeps_the_rest_of_a_row) {
    typedef struct {
        uint32_t key[3];
        uint32_t visits;
    } Row;
    uint32_t ids[KEYS] = {0};
    uint32_t visits[KEYS] = {0};
    uint32_t last_id = 0;
    Random random = {2};
    Table table;
    REQUIRE(table_init(&table, sizeof(Row), offsetof(Row, visits)));
    for (int i = 0; i < OPERATIONS; i++) {
        uint32_t slot = random_below(&random, KEYS);
        if (!ids[slot])
            ids[slot] = ++last_id;
        Row key = {{slot % 10, 0, slot / 10}, 99};
        assert_int_equal(table_intern(&table, &key), ids[slot]);
        assert_int_equal(((Row *)table_row(&table, ids[slot]))->visits++, visits[slot]++);
    }
    assert_int_equal(table.count, last_id + 1);
    assert_memory_equal(table_row(&table, 0), &(Row){0}, sizeof(Row));
    table_deinit(&table);
}

TEST(strings_keep_their_ids_and_addresses) {
    uint32_t ids[KEYS] = {0};
    const char *addresses[KEYS] = {0};
    uint32_t last_id = 0;
    Random random = {3};
    StringTable table = {0};
    assert_int_equal(string_table_intern(&table, NULL), 0);
    assert_int_equal(string_table_intern(&table, ""), 0);
    for (int i = 0; i < OPERATIONS; i++) {
        uint32_t slot = random_below(&random, KEYS);
        char text[KEYS + 8];
        snprintf(text, sizeof text, "%*u", (int)slot, slot);
        uint32_t id = string_table_intern(&table, text);
        if (!ids[slot]) {
            ids[slot] = ++last_id;
            addresses[slot] = string_table_text(&table, id);
        }
        assert_int_equal(id, ids[slot]);
        assert_ptr_equal(string_table_text(&table, id), addresses[slot]);
        assert_string_equal(addresses[slot], text);
    }
    assert_int_equal(string_table_count(&table), last_id + 1);
    string_table_deinit(&table);
}

typedef struct {
    uint64_t key, position;
} Item;

static void insert_in_order(Item *items, size_t count, Item item) {
    for (; count > 0 && items[count - 1].key > item.key; count--)
        items[count] = items[count - 1];
    items[count] = item;
}

TEST(sorting_is_stable_and_searching_counts) {
    enum {
        MOST = 100
    };
    for (uint64_t seed = 0; seed < random_seeds(200); seed++) {
        Random random = {seed};
        Item items[MOST] = {0};
        Item model[MOST] = {0};
        size_t count = seed % MOST;
        uint64_t mask = random_magnitude(&random) << seed % 64;
        for (size_t i = 0; i < count; i++) {
            items[i] = (Item){random_next(&random) & mask, i};
            insert_in_order(model, i, items[i]);
        }
        assert_true(sorted_sort(items, count, sizeof *items));
        assert_memory_equal(items, model, sizeof items);

        uint64_t key = model[random_below(&random, count)].key - seed % 2;
        size_t expected = 0;
        for (size_t i = 0; i < count; i++)
            expected += model[i].key <= key;
        assert_int_equal(sorted_count_up_to(items, count, sizeof *items, key), expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_matches_an_array),
        cmocka_unit_test(table_numbers_keys_in_order_and_keeps_the_rest_of_a_row),
        cmocka_unit_test(strings_keep_their_ids_and_addresses),
        cmocka_unit_test(sorting_is_stable_and_searching_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
