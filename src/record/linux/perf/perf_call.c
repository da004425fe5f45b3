#include "record/linux/perf/perf_call.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

PerfAttributes perf_attributes(uint32_t type, uint64_t config) {
    return (PerfAttributes){
        .type = type,
        .size = sizeof(PerfAttributes),
        .config = config,
        .read_format = PERF_READ_TIMES,
        .disabled = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
}

int perf_open(const PerfAttributes *attributes, int pid, int cpu, unsigned long flags) {
    for (int attempt = 0;; attempt++) {
        PerfAttributes copy = *attributes; // the kernel may write to it
        long descriptor =
            syscall(SYS_perf_event_open, &copy, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
        bool may_pass = errno == EBUSY || errno == EINTR || errno == EAGAIN;
        if (descriptor >= 0 || !may_pass || attempt > 0)
            return (int)descriptor;
    }
}

int perf_try(const PerfAttributes *attributes, int pid, int cpu) {
    int descriptor = perf_open(attributes, pid, cpu, 0);
    if (descriptor < 0)
        return errno;
    close(descriptor);
    return 0;
}

void perf_add_reading(int descriptor, PerfReading *sum) {
    PerfReading reading = {0};
    if (read(descriptor, &reading, sizeof reading) <= 0)
        return;
    sum->count += reading.count;
    sum->enabled += reading.enabled;
    sum->running += reading.running;
    sum->lost += reading.lost;
}
