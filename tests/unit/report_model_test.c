// Reports of random profiles against sums that are made sample by sample, on strings.
#include "base/text.h"
#include "output/folded.h"
#include "profiles.h"
#include "query/report.h"
#include "testing.h"

enum {
    SAMPLES = 25,
    MOST_LEVELS = 32,
    LONGEST_LEVEL = 64
};

#define CALLEE "f2"

typedef struct {
    Cost self, total;
    size_t last_in_total; // the sample, counted from 1
} Sums;

// What a report should hold, by the text of each row's path or keys.
typedef struct {
    StringTable rows;
    VECTOR(Sums) sums;
    const Profile *profile;
    size_t sample;
} Model;

// A sample's way through the tree, from the root.
typedef struct {
    struct {
        char text[LONGEST_LEVEL];
        bool is_frame, is_callee;
    } levels[MOST_LEVELS];
    size_t count;
} Path;

static void describe(const Label *label, const Profile *profile, Buffer *out) {
    for (int key = 0; key < KEY_COUNT; key++) {
        if (label->keys & KEY_BIT(key)) {
            label_describe(label, profile, (Key)key, out);
            buffer_append_text(out, ";");
        }
    }
}

static void add_level(Path *path, const Label *label, const Profile *profile) {
    Buffer text = {0};
    describe(label, profile, &text);
    bool repeats = path->count && !strcmp(path->levels[path->count - 1].text, buffer_text(&text));
    if (!(repeats && label->keys == KEY_BIT(KEY_MODULE))) {
        REQUIRE(path->count < MOST_LEVELS);
        snprintf(path->levels[path->count].text, LONGEST_LEVEL, "%s", buffer_text(&text));
        path->levels[path->count].is_frame = label->keys & FRAME_KEYS;
        path->levels[path->count++].is_callee =
            strcmp(profile_text(profile, label->function), CALLEE) == 0;
    }
    buffer_deinit(&text);
}

static void add_frames(Path *path, const Profile *profile, uint32_t stack, KeySet keys) {
    Label labels[MOST_LEVELS] = {0};
    size_t count = 0;
    for (; stack; stack = profile_stack(profile, stack)->caller) {
        const LocationRow *at = profile_location(profile, profile_stack(profile, stack)->location);
        for (uint32_t id = at->frame; id; id = profile_frame(profile, id)->inlined_into)
            label_set_frame(&labels[count++], profile, at->module, id, keys);
    }
    while (count > 0)
        add_level(path, &labels[--count], profile);
}

static void find_path(Path *path, const Model *model, const KeyList *keys, bool frames_last) {
    const SampleColumns *samples = &model->profile->samples;
    bool frames_due = keys->set & FRAME_KEYS;
    for (size_t i = 0; i < keys->count; i++) {
        Label label = {0};
        label_set_context(&label, model->profile, samples->context[model->sample],
                          KEY_BIT(keys->keys[i]));
        if (label.keys) {
            add_level(path, &label, model->profile);
        } else if (frames_due && !frames_last) {
            add_frames(path, model->profile, samples->stack[model->sample], keys->set);
            frames_due = false;
        }
    }
    if (frames_due)
        add_frames(path, model->profile, samples->stack[model->sample], keys->set);
}

static Sums *sums_of(Model *model, const char *row) {
    size_t id = string_table_intern(&model->rows, row);
    REQUIRE(VECTOR_EXTEND(&model->sums, id + 1) && model->sums.items);
    return &model->sums.items[id];
}

static void count_once(Model *model, const char *row, bool in_self) {
    Sums *sums = sums_of(model, row);
    Cost cost = {.samples = 1, .nanoseconds = model->profile->samples.weight[model->sample]};
    if (sums->last_in_total != model->sample + 1)
        cost_add(&sums->total, cost);
    sums->last_in_total = model->sample + 1;
    if (in_self)
        cost_add(&sums->self, cost);
}

static void count_in_tree(Model *model, const Path *path) {
    Buffer row = {0};
    for (size_t i = 0; i < path->count; i++) {
        buffer_append_text(&row, path->levels[i].text);
        count_once(model, buffer_text(&row), i + 1 == path->count);
    }
    buffer_deinit(&row);
}

static void count_in_callers_tree(Model *model, const Path *path) {
    size_t outermost = 0;
    while (outermost < path->count && !path->levels[outermost].is_callee)
        outermost++;
    Buffer row = {0};
    for (size_t i = outermost + 1; outermost < path->count && i-- > 0;) {
        buffer_append_text(&row, path->levels[i].text);
        count_once(model, buffer_text(&row), path->levels[path->count - 1].is_callee);
    }
    buffer_deinit(&row);
}

static void count_flat(Model *model, const Path *path, bool callers) {
    Buffer row = {0};
    size_t first = 0;
    for (; first < path->count && !path->levels[first].is_frame; first++)
        buffer_append_text(&row, path->levels[first].text);
    if (first == path->count)
        count_once(model, buffer_text(&row), true);
    size_t shared = row.size;
    for (size_t i = first; i + callers < path->count; i++) {
        row.size = shared;
        buffer_append_text(&row, path->levels[i].text);
        if (!callers || path->levels[i + 1].is_callee)
            count_once(model, buffer_text(&row), i + callers + 1 == path->count);
    }
    buffer_deinit(&row);
}

static void model_init(Model *model, const Profile *profile, const ReportRequest *request) {
    *model = (Model){.profile = profile};
    KeyList keys = request->keys;
    if (request->callers_of)
        keys.set |= KEY_BIT(KEY_FUNCTION);
    // A flat row is one label, and describe() has its own order.
    for (size_t i = 0, key = 0; !request->as_tree && key < KEY_COUNT; key++)
        if (request->keys.set & KEY_BIT(key))
            keys.keys[i++] = (Key)key;
    for (; model->sample < profile->samples.count; model->sample++) {
        Path path = {0};
        find_path(&path, model, &keys, !request->as_tree || request->callers_of);
        if (!request->as_tree)
            count_flat(model, &path, request->callers_of);
        else if (request->callers_of)
            count_in_callers_tree(model, &path);
        else
            count_in_tree(model, &path);
    }
}

static void model_deinit(Model *model) {
    string_table_deinit(&model->rows);
    free(model->sums.items);
}

static uint64_t rank_of(const ReportRequest *request, Cost self, Cost total) {
    return request->as_tree || request->callers_of ? total.nanoseconds : self.nanoseconds;
}

// Each row that matches is emptied in the model. Gives the lowest rank among them.
static uint64_t tick_off_rows(Model *model, const Report *report, const ReportRequest *request) {
    Buffer text = {0};
    size_t starts[MOST_LEVELS + 1] = {0};
    uint64_t previous[MOST_LEVELS + 1] = {UINT64_MAX};
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < report->rows.count; i++) {
        const ReportRow *row = &report->rows.items[i];
        text.size = starts[row->depth];
        describe(&row->label, report->profile, &text);
        starts[row->depth + 1] = text.size;
        Sums *sums = sums_of(model, buffer_text(&text));
        assert_memory_equal(&row->self, &sums->self, sizeof(Cost));
        assert_memory_equal(&row->total, &sums->total, sizeof(Cost));
        *sums = (Sums){0};

        uint64_t rank = rank_of(request, row->self, row->total);
        assert_true(rank <= previous[row->depth]);
        previous[row->depth] = previous[row->depth + 1] = rank;
        lowest = MIN_OF(lowest, rank);
    }
    buffer_deinit(&text);
    return lowest;
}

static void assert_report_matches(const Selection *selection, const ReportRequest *request) {
    Model model;
    model_init(&model, selection->profile, request);
    size_t rows = string_table_count(&model.rows) - 1;
    Report report;
    assert_ok(report_init(&report, selection, request));
    assert_int_equal(report.total.samples, SAMPLES);
    assert_int_equal(report.rows.count, request->limit ? MIN_OF(request->limit, rows) : rows);
    assert_int_equal(report.rows_left_out, rows - report.rows.count);
    uint64_t lowest = tick_off_rows(&model, &report, request);
    for (size_t id = 1; id < model.sums.count; id++)
        assert_true(rank_of(request, model.sums.items[id].self, model.sums.items[id].total) <=
                    lowest);
    report_deinit(&report);
    model_deinit(&model);
}

static KeyList random_keys(Random *random) {
    KeyList keys = {0};
    for (uint32_t tries = 1 + random_below(random, 5); tries > 0; tries--) {
        Key key = (Key)random_below(random, KEY_COUNT);
        if (!(keys.set & KEY_BIT(key)))
            keys.keys[keys.count++] = key;
        keys.set |= KEY_BIT(key);
    }
    return keys;
}

static void compare_at_random(bool as_tree, const char *callers_of) {
    for (uint64_t seed = 0; seed < random_seeds(100); seed++) {
        Random random = {seed};
        Profile *profile = profiles_create();
        profiles_add_random(profile, &random, SAMPLES - 1);
        profiles_add_stack(profile, "make", CALLEE ";" CALLEE ";f0;" CALLEE);
        Selection selection;
        assert_ok(selection_init(&selection, profile, &(Filter){0}));
        ReportRequest request = {
            .keys = random_keys(&random), .as_tree = as_tree, .callers_of = callers_of};
        request.limit = seed % 2 ? random_below(&random, 30) : 0;
        assert_report_matches(&selection, &request);
        selection_deinit(&selection);
        profile_destroy(profile);
    }
}

TEST(flat) {
    compare_at_random(false, NULL);
}

TEST(tree) {
    compare_at_random(true, NULL);
}

TEST(flat_callers) {
    compare_at_random(false, CALLEE);
}

TEST(tree_of_callers) {
    compare_at_random(true, CALLEE);
}

TEST(folded) {
    Profile *profile = profiles_create();
    profiles_add_random(profile, &(Random){1}, 500);
    ReportRequest request = {.as_tree = true};
    assert_ok(key_list_parse("process,function", &request.keys));
    Model model;
    model_init(&model, profile, &request);
    Selection selection;
    assert_ok(selection_init(&selection, profile, &(Filter){0}));
    Capture capture;
    assert_ok(folded_write(capture_begin(&capture), &selection));
    char *printed = capture_end(&capture);

    uint64_t samples = 0;
    for (char *rest = printed, *line; (line = strsep(&rest, "\n")) && *line;) {
        char *space = strrchr(line, ' ');
        uint64_t count;
        REQUIRE(space && text_to_unsigned(space + 1, &count));
        memcpy(space, ";", 2);
        Sums *sums = sums_of(&model, line);
        assert_int_equal(count, sums->self.samples);
        *sums = (Sums){0};
        samples += count;
    }
    assert_int_equal(samples, 500);
    free(printed);
    selection_deinit(&selection);
    model_deinit(&model);
    profile_destroy(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flat),         cmocka_unit_test(tree),
        cmocka_unit_test(flat_callers), cmocka_unit_test(tree_of_callers),
        cmocka_unit_test(folded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
