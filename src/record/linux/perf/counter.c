#include "record/linux/perf/counter.h"

#include "record/linux/perf/perf_attach.h"

#include <errno.h>
#include <stdlib.h>

#define ANY_CPU UINT32_MAX

// A PMU that belongs to no core lists the CPUs on which to open its events.
static bool choose_cpus(OpenCounter *counter, const char *name, NumberList *cpus) {
    Buffer text = {0};
    const char *mask = strchr(name, '/') ? procfs_read(&text, PERF_DEVICES "/%.*s/cpumask",
                                                       (int)strcspn(name, "/"), name)
                                         : NULL;
    counter->is_machine_wide = mask && procfs_parse_ranges(mask, cpus);
    buffer_deinit(&text);
    if (counter->is_machine_wide)
        return true;
    return counter->event.is_hardware && perf_cpus_are_mixed(PERF_DEVICES)
               ? perf_cpus_online(cpus)
               : VECTOR_PUSH(cpus, ANY_CPU);
}

static int open_on(OpenCounter *counter, const NumberList *cpus, const Target *target) {
    perf_group_deinit(&counter->group);
    PerfAttributes *attributes = &counter->event.attributes;
    attributes->enable_on_exec = target->kind == TARGET_COMMAND && !counter->is_machine_wide;
    if (!perf_group_init(&counter->group, attributes, cpus))
        return ENOMEM;
    bool may_overlap;
    return counter->is_machine_wide ? perf_group_attach(&counter->group, (PerfSubject){.id = -1})
                                    : perf_attach(&counter->group, 1, target, &may_overlap);
}

static Error *explain(const OpenCounter *counter, const Target *target, const Machine *machine,
                      int code) {
    PerfAttributes plain = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    if (perf_try(&plain, 0, -1) != 0)
        return refusal_error(machine, REFUSED_PERF, code, "Perf events were refused");
    if (counter->is_machine_wide)
        return refusal_error(machine, REFUSED_CPU_WIDE, code,
                             "Counting on the whole machine was refused");
    if (code == EACCES && counter->event.needs_kernel)
        return refusal_error(machine, REFUSED_KERNEL, code, "Counting in the kernel was refused");
    if (code == EACCES && target->kind != TARGET_COMMAND)
        return refusal_error(machine, REFUSED_OTHER_PROCESS, code,
                             "Counting that process was refused");
    return refusal_error(machine, REFUSED_COUNTER, code, "The counter was refused");
}

Error *open_counter_init(OpenCounter *counter, const char *name, const Target *target,
                         const Machine *machine) {
    *counter = (OpenCounter){0};
    TRY(event_names_parse(name, PERF_DEVICES, &counter->event));
    NumberList cpus = {0};
    int code = choose_cpus(counter, name, &cpus) ? open_on(counter, &cpus, target) : ENOMEM;
    if (code == EACCES && !counter->event.needs_kernel && !counter->is_machine_wide) {
        counter->event.attributes.exclude_kernel = counter->event.attributes.exclude_hv = 1;
        counter->user_only = !counter->event.is_time; // the clocks count all time regardless
        code = open_on(counter, &cpus, target);
    }
    free(cpus.items);
    if (code)
        counter->refusal = explain(counter, target, machine, code);
    return NULL;
}

void open_counter_deinit(OpenCounter *counter) {
    perf_group_deinit(&counter->group);
    error_destroy(counter->refusal);
}

void open_counter_read(OpenCounter *counter, const Machine *machine, uint64_t cpu_time,
                       double *value, double *counted_share) {
    if (counter->refusal)
        return;
    PerfReading reading = perf_group_read(&counter->group);
    // An event for one CPU calls itself enabled while the target runs on another.
    bool is_per_cpu = counter->group.slots.count > 1 && !counter->is_machine_wide;
    uint64_t expected = is_per_cpu ? cpu_time : reading.enabled;
    if (expected == 0) {
        counter->refusal =
            error_create("It never counted, because the target did not run in that time.");
    } else if (reading.running == 0) {
        counter->refusal =
            refusal_error(machine, REFUSED_SAMPLES, 0, "The counter opened but never ran");
    } else {
        *counted_share = MIN_OF((double)reading.running / (double)expected, 1);
        *value = (double)reading.count * counter->event.scale / *counted_share;
    }
}
