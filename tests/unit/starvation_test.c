#include "base/clock.h"
#include "record/linux/perf/starvation.h"
#include "testing.h"

// A processor that takes two cycles a nanosecond, sampled every millisecond.
static Starvation start_judging(bool counts_kernel) {
    return (Starvation){
        .period = 2 * MILLISECOND,
        .interval = MILLISECOND,
        .counts_kernel = counts_kernel,
        .nanoseconds_per_cycle = 0.5,
    };
}

static CounterProgress healthy(uint64_t milliseconds) {
    uint64_t time = milliseconds * MILLISECOND;
    return (CounterProgress){.cpu_time = time,
                             .scheduled = time,
                             .running = time,
                             .cycles = 2 * time,
                             .samples = milliseconds};
}

TEST(a_counter_that_keeps_up_teaches_the_clock_rate) {
    Starvation starvation = start_judging(true);
    CounterProgress slower = healthy(100);
    slower.cycles /= 2;
    slower.samples /= 2;
    assert_false(starvation_check(&starvation, slower));
    assert_true(starvation.nanoseconds_per_cycle == 1);
}

TEST(too_little_time_is_kept_for_the_next_verdict) {
    Starvation starvation = start_judging(true);
    assert_false(starvation_check(&starvation, (CounterProgress){.cpu_time = 10 * MILLISECOND}));
    assert_true(starvation_check(&starvation, (CounterProgress){.cpu_time = 20 * MILLISECOND}));
    assert_int_equal(starvation.missed_time, 20 * MILLISECOND);
}

TEST(a_good_past_does_not_hide_lost_interrupts) {
    Starvation starvation = start_judging(true);
    assert_false(starvation_check(&starvation, healthy(10000)));
    CounterProgress now = healthy(10100);
    now.samples = 10010;
    assert_true(starvation_check(&starvation, now));
    assert_int_equal(starvation.missed_time, 90 * MILLISECOND);
}

TEST(a_counter_may_be_off_the_pmu_for_a_quarter_of_the_time) {
    CounterProgress now = healthy(100);
    now.running = 75 * MILLISECOND;
    Starvation starvation = start_judging(true);
    assert_false(starvation_check(&starvation, now));
    now.running--;
    starvation = start_judging(true);
    assert_true(starvation_check(&starvation, now));
}

TEST(time_in_the_kernel_is_missed_only_if_it_is_counted) {
    CounterProgress now = healthy(1000);
    now.cycles /= 10;
    now.samples /= 10;
    Starvation user_only = start_judging(false);
    assert_false(starvation_check(&user_only, now));
    Starvation with_kernel = start_judging(true);
    assert_true(starvation_check(&with_kernel, now));
    now.samples = 0;
    user_only = start_judging(false);
    assert_true(starvation_check(&user_only, now));
}

TEST(cpu_time_that_goes_back_is_no_verdict) {
    Starvation starvation = start_judging(true);
    assert_false(starvation_check(&starvation, healthy(100)));
    assert_false(starvation_check(&starvation, healthy(50)));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_counter_that_keeps_up_teaches_the_clock_rate),
        cmocka_unit_test(too_little_time_is_kept_for_the_next_verdict),
        cmocka_unit_test(a_good_past_does_not_hide_lost_interrupts),
        cmocka_unit_test(a_counter_may_be_off_the_pmu_for_a_quarter_of_the_time),
        cmocka_unit_test(time_in_the_kernel_is_missed_only_if_it_is_counted),
        cmocka_unit_test(cpu_time_that_goes_back_is_no_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
