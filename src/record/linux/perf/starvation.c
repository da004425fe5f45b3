#include "record/linux/perf/starvation.h"

enum {
    LEAST_EXPECTED_SAMPLES = 16,
    TOLERATED_SHORTFALL = 4, // a quarter of the samples still gives a fair profile
};

bool starvation_check(Starvation *starvation, CounterProgress now) {
    const CounterProgress *before = &starvation->judged;
    uint64_t cpu_time = now.cpu_time - before->cpu_time;
    if (now.cpu_time < before->cpu_time || cpu_time < LEAST_EXPECTED_SAMPLES * starvation->interval)
        return false;
    uint64_t scheduled = now.scheduled - before->scheduled;
    uint64_t running = now.running - before->running;
    uint64_t cycles = now.cycles - before->cycles;
    uint64_t samples = now.samples - before->samples;
    starvation->judged = now;

    // In user mode only, time in the kernel rightly gives no samples, so cycles are the yardstick.
    uint64_t expected =
        starvation->counts_kernel ? cpu_time / starvation->interval : cycles / starvation->period;
    bool displaced = running < scheduled - scheduled / 4;
    bool silent = cycles == 0 ||
                  (expected >= LEAST_EXPECTED_SAMPLES && samples < expected / TOLERATED_SHORTFALL);
    if (displaced || silent) {
        uint64_t covered =
            (uint64_t)((double)(samples * starvation->period) * starvation->nanoseconds_per_cycle);
        starvation->missed_time = cpu_time > covered ? cpu_time - covered : 0;
        return true;
    }
    if (starvation->counts_kernel)
        starvation->nanoseconds_per_cycle = (double)cpu_time / (double)cycles;
    return false;
}
