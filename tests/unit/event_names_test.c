// Events on a made-up hybrid processor.
#include "record/linux/perf/event_names.h"
#include "scratch.h"
#include "testing.h"

#define DEVICES "devices"

static void make_devices(void) {
    static const char *const FILES[][2] = {
        {DEVICES "/cpu_core/type", "4\n"},
        {DEVICES "/cpu_core/cpus", "0-3,6\n"},
        {DEVICES "/cpu_core/format/event", "config:0-7,32-35\n"},
        {DEVICES "/cpu_core/format/umask", "config:8-15\n"},
        {DEVICES "/cpu_core/format/edge", "config:18\n"},
        {DEVICES "/cpu_core/format/ldlat", "config1:0-15\n"},
        {DEVICES "/cpu_core/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3\n"},
        {DEVICES "/cpu_core/events/mem-loads.scale", "0.25\n"},
        {DEVICES "/cpu_core/events/mem-loads.unit", "MiB\n"},
        {DEVICES "/cpu_atom/type", "10\n"},
        {DEVICES "/cpu_atom/cpus", "4-5\n"},
    };
    for (size_t i = 0; i < COUNT_OF(FILES); i++)
        scratch_write(FILES[i][0], FILES[i][1]);
}

static NamedEvent parse(const char *name) {
    make_devices();
    NamedEvent event;
    assert_ok(event_names_parse(name, DEVICES, &event));
    return event;
}

static uint64_t config_on(const char *name, const char *devices, uint32_t cpu) {
    PerfAttributes attributes = parse(name).attributes;
    perf_cpus_aim(&attributes, devices, cpu);
    return attributes.config;
}

TEST(a_generic_event_is_aimed_at_the_pmu_of_its_core) {
    assert_int_equal(config_on("instructions", DEVICES, 6), 0x400000001);
    assert_int_equal(config_on("instructions", DEVICES, 5), 0xa00000001);
    assert_int_equal(config_on("LLC-load-misses", DEVICES, 4), 0xa00010002);
    assert_int_equal(config_on("instructions", DEVICES, 7), 1);
    assert_int_equal(config_on("instructions", "not_hybrid", 0), 1);
    assert_int_equal(config_on("task-clock", DEVICES, 0), PERF_COUNT_SW_TASK_CLOCK);
    assert_int_equal(config_on("r1c2", DEVICES, 0), 0x1c2);
}

TEST(terms_go_to_the_bits_of_their_format) {
    PerfAttributes attributes = parse("cpu_core/event=0x3c4,umask=2,edge/").attributes;
    assert_int_equal(attributes.type, 4);
    assert_int_equal(attributes.config, 0x3000402c4);
    assert_int_equal(parse("cpu_atom/config2=77/").attributes.config2, 77);
}

TEST(a_published_event_brings_its_terms_and_unit) {
    NamedEvent event = parse("cpu_core/mem-loads/");
    assert_int_equal(event.attributes.config, 0x1cd);
    assert_int_equal(event.attributes.config1, 3);
    assert_true(event.is_hardware && event.scale == 0.25);
    assert_string_equal(event.unit, "MiB");
}

TEST(modes_and_kinds) {
    NamedEvent event = parse("cycles:u");
    assert_true(event.attributes.exclude_kernel && !event.attributes.exclude_user);
    assert_true(event.is_hardware && !event.needs_kernel && !event.is_time);
    event = parse("cpu-clock:k");
    assert_true(event.attributes.exclude_user && !event.attributes.exclude_kernel);
    assert_true(!event.is_hardware && event.needs_kernel && event.is_time);
    assert_true(parse("cs").needs_kernel);
}

TEST(mistakes_are_explained) {
    static const char *const CASES[][2] = {
        {"cylces", "did you mean 'cycles'?"}, {"", "there is no event"},
        {"gpu/busy/", "no PMU 'gpu'"},        {"cpu_core/colour=1/", "no event or term 'colour'"},
        {"cpu_core/umask=256/", "too large"}, {"cpu_core/umask=x/", "needs a number"},
    };
    make_devices();
    NamedEvent event;
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_error(event_names_parse(CASES[i][0], DEVICES, &event), CASES[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_generic_event_is_aimed_at_the_pmu_of_its_core),
        cmocka_unit_test(terms_go_to_the_bits_of_their_format),
        cmocka_unit_test(a_published_event_brings_its_terms_and_unit),
        cmocka_unit_test(modes_and_kinds),
        cmocka_unit_test(mistakes_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
