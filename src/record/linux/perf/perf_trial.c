#include "record/linux/perf/perf_trial.h"

#include "base/clock.h"
#include "record/linux/perf/perf_cpus.h"
#include "record/linux/perf/perf_ring.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    SPINS_BETWEEN_LOOKS = 20000,
    MOST_PRECISE = 3,
    ENOUGH_FOR_PROOF = 3
};

#define LONGEST_PROOF (20 * MILLISECOND)

static uint64_t count_samples(PerfRing *ring) {
    uint64_t samples = 0;
    Buffer spare = {0};
    for (perf_ring_look(ring); !perf_ring_is_empty(ring); perf_ring_pop(ring)) {
        Cursor record = cursor_over(perf_ring_peek(ring, &spare));
        samples += cursor_u32(&record) == PERF_RECORD_SAMPLE;
    }
    buffer_deinit(&spare);
    return samples;
}

static void spin(PerfRing *ring, uint64_t enough, uint64_t longest, PerfTrial *trial) {
    uint64_t began = clock_thread_cpu();
    ioctl(ring->descriptor, PERF_EVENT_IOC_ENABLE, 0);
    while (trial->samples < enough && trial->cpu_time < longest) {
        for (volatile int i = 0; i < SPINS_BETWEEN_LOOKS; i++)
            continue;
        trial->samples += count_samples(ring);
        trial->cpu_time = clock_thread_cpu() - began;
    }
    ioctl(ring->descriptor, PERF_EVENT_IOC_DISABLE, 0);
    perf_add_reading(ring->descriptor, &trial->reading);
}

PerfTrial perf_trial_run(PerfAttributes attributes, uint64_t enough, uint64_t longest) {
    // It stays on one CPU, since another may be a different kind of core.
    int cpu = MAX_OF(sched_getcpu(), 0);
    cpu_set_t allowed;
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET((size_t)cpu, &here);
    bool pinned = sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                  sched_setaffinity(0, sizeof here, &here) == 0;

    attributes.sample_type = PERF_SAMPLE_IP;
    perf_cpus_aim(&attributes, PERF_DEVICES, (uint32_t)cpu);
    PerfRing ring;
    PerfTrial trial = {
        .code = perf_ring_init(&ring, perf_open(&attributes, 0, cpu, 0), (size_t)getpagesize())};
    if (!trial.code)
        spin(&ring, enough, longest, &trial);
    perf_ring_deinit(&ring);
    if (pinned)
        sched_setaffinity(0, sizeof allowed, &allowed);
    return trial;
}

PerfTrial perf_trial_most_precise(PerfAttributes *attributes) {
    for (attributes->precise_ip = MOST_PRECISE;; attributes->precise_ip--) {
        PerfTrial trial = perf_trial_run(*attributes, ENOUGH_FOR_PROOF, LONGEST_PROOF);
        if (trial.samples || attributes->precise_ip == 0)
            return trial;
    }
}
