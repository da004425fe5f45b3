#include "base/file.h"
#include "profile/evp_writer.h"
#include "profiles.h"
#include "record/recording_file.h"
#include "testing.h"

#define PATH "ring.evp"

enum {
    RING_SIZE = 16 << 10,
    FLUSHES = 300
};

// The samples have the times 1, 2, 3 and so on. Gives the first time that the file still has.
static uint64_t assert_holds_the_latest(uint64_t last_time, uint64_t largest_size) {
    Buffer contents = {0};
    REQUIRE(file_read_whole(PATH, &contents));
    assert_in_range(contents.size, 1, largest_size);
    Profile *profile = profiles_read(buffer_bytes(&contents));
    uint64_t first_time = last_time + 1 - profile->samples.count;
    for (size_t i = 0; i < profile->samples.count; i++)
        assert_int_equal(profile->samples.time[i], first_time + i);
    assert_in_range(first_time, 1, last_time);
    if (first_time > 1)
        assert_true(contents.size > RING_SIZE / 2);
    profile_destroy(profile);
    buffer_deinit(&contents);
    return first_time;
}

static uint64_t record(uint64_t ring_size) {
    RecordingFile file;
    assert_ok(recording_file_init(&file, PATH, ring_size));
    assert_ok(output_file_commit(file.output));
    EvpWriter *writer;
    assert_ok(evp_writer_create(&writer));
    Random random = {1};
    Profile *profile = NULL;
    uint64_t first_time = 0;
    for (uint64_t time = 1; time <= FLUSHES; time++) {
        if (!profile || recording_file_segment_is_full(&file)) {
            profile_destroy(profile);
            profile = profiles_create();
            evp_writer_begin_segment(writer);
            assert_ok(recording_file_begin_segment(&file));
        }
        profiles_add_random(profile, &random, 1);
        profile->samples.time[0] = time;
        evp_writer_take(writer, profile);
        Buffer packed = {0};
        assert_ok(evp_writer_pack(writer, &packed));
        assert_ok(recording_file_append(&file, buffer_bytes(&packed)));
        buffer_deinit(&packed);
        first_time = assert_holds_the_latest(time, ring_size ? ring_size : UINT64_MAX);
    }
    profile_destroy(profile);
    evp_writer_destroy(writer);
    recording_file_deinit(&file);
    return first_time;
}

TEST(a_ring_is_always_readable_and_within_its_size) {
    assert_true(record(RING_SIZE) > FLUSHES / 2);
}

TEST(without_a_ring_everything_stays) {
    assert_int_equal(record(0), 1);
}

TEST(a_ring_cannot_be_a_device) {
    RecordingFile file;
    assert_error(recording_file_init(&file, "/dev/null", RING_SIZE), "needs a regular file");
    recording_file_deinit(&file);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_is_always_readable_and_within_its_size),
        cmocka_unit_test(without_a_ring_everything_stays),
        cmocka_unit_test(a_ring_cannot_be_a_device),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
