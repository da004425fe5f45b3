// Takes the PMU of every CPU for itself, as another profiler might, until it is killed.
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    struct perf_event_attr event = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof event,
        .config = PERF_COUNT_HW_CPU_CYCLES,
        .pinned = 1,
        .exclusive = 1,
    };
    for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
        if (syscall(SYS_perf_event_open, &event, -1, (int)cpu, -1, 0UL) < 0) {
            perror("perf_event_open");
            return 1;
        }
    }
    return pause();
}
