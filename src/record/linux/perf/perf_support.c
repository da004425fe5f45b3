#include "record/linux/perf/perf_support.h"

#include "base/clock.h"
#include "binary/kernel_symbols.h"
#include "record/linux/host.h"
#include "record/linux/perf/perf_ring.h"

#include <inttypes.h>
#include <time.h>

Error *perf_support_probe(PerfSupport *support, const EngineSetup *setup) {
    PerfAttributes plain = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    plain.sample_period = MILLISECOND;
    int code = perf_try(&plain, 0, -1);
    if (code)
        return refusal_error(setup->machine, REFUSED_PERF, code, "perf events were refused");

    *support = (PerfSupport){.frequency = setup->options->frequency};
    if (setup->machine->max_sample_rate > 0)
        support->frequency = MIN_OF(support->frequency, (uint64_t)setup->machine->max_sample_rate);

    PerfAttributes trial = plain;
    trial.exclude_kernel = 0;
    support->no_kernel = perf_try(&trial, 0, -1);
    if (!support->no_kernel) {
        trial.sample_type = PERF_SAMPLE_CALLCHAIN;
        trial.exclude_callchain_user = 1;
        support->no_kernel_frames = perf_try(&trial, 0, -1);
        support->kernel_names_hidden = !kernel_symbols_visible();
    }

    trial = plain;
    trial.use_clockid = 1;
    trial.clockid = CLOCK_MONOTONIC;
    support->no_monotonic_clock = perf_try(&trial, 0, -1);

    trial = plain;
    trial.sample_type = PERF_SAMPLE_CGROUP;
    support->no_cgroup_ids = perf_try(&trial, 0, -1);

    trial = plain;
    trial.read_format |= PERF_READ_LOST;
    support->no_lost_count = perf_try(&trial, 0, -1);
    return NULL;
}

static Error *report_kernel(const PerfSupport *support, const EngineSetup *setup) {
    const Machine *machine = setup->machine;
    if (support->no_kernel)
        return engine_note(
            setup, "user_only",
            refusal_error(machine, REFUSED_KERNEL, support->no_kernel,
                          "Time in the kernel is left out: sampling it was refused"));
    if (support->no_kernel_frames)
        return engine_note(setup, "no_kernel_frames",
                           refusal_error(machine, REFUSED_KERNEL, support->no_kernel_frames,
                                         "The kernel shows as one frame: its stacks were refused"));
    if (support->kernel_names_hidden)
        return engine_note(setup, "no_kernel_frames",
                           refusal_error(machine, REFUSED_KERNEL_NAMES, 0,
                                         "The kernel shows as one frame: its symbols are hidden"));
    return NULL;
}

Error *perf_support_report(const PerfSupport *support, const EngineSetup *setup) {
    TRY(report_kernel(support, setup));
    if (support->no_monotonic_clock)
        TRY(engine_note(
            setup, "no_monotonic_clock",
            refusal_error(setup->machine, REFUSED_NEW_FEATURE, support->no_monotonic_clock,
                          "Times are on perf's own clock: CLOCK_MONOTONIC was refused")));
    if (support->no_cgroup_ids)
        TRY(engine_note(setup, "no_cgroup_ids",
                        refusal_error(setup->machine, REFUSED_NEW_FEATURE, support->no_cgroup_ids,
                                      "A process that moves into a container shows there up to a "
                                      "second late: cgroup ids were refused")));
    if (support->frequency < setup->options->frequency)
        TRY(engine_note(setup, "rate_lowered",
                        refusal_error(setup->machine, REFUSED_RATE, 0,
                                      "Sampling at %" PRIu64 " Hz, not %" PRIu64,
                                      support->frequency, setup->options->frequency)));
    return NULL;
}

void perf_support_apply(const PerfSupport *support, const Target *target,
                        PerfAttributes *attributes) {
    attributes->sample_type |= PERF_COMMON_FIELDS;
    attributes->sample_id_all = 1;
    attributes->enable_on_exec = target->kind == TARGET_COMMAND;
    attributes->use_clockid = !support->no_monotonic_clock;
    attributes->clockid = attributes->use_clockid ? CLOCK_MONOTONIC : 0;
    if (!support->no_lost_count)
        attributes->read_format |= PERF_READ_LOST;
}

void perf_support_ask_for_stacks(const PerfSupport *support, uint32_t stack_size,
                                 PerfAttributes *attributes) {
    attributes->sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = architecture_perf_mask(host_architecture(true));
    attributes->sample_stack_user = stack_size;
    if (!support->no_cgroup_ids)
        attributes->sample_type |= PERF_SAMPLE_CGROUP;
    if (perf_support_has_kernel_frames(support)) {
        attributes->sample_type |= PERF_SAMPLE_CALLCHAIN;
        attributes->exclude_callchain_user = 1;
    }
}
