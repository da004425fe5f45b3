#include "record/linux/ladder.h"

#include "record/linux/perf/perf_engine.h"
#include "record/linux/ptrace/ptrace_engine.h"

static bool is_forced(const EngineSetup *setup, const char *name) {
    return setup->options->engine && strcmp(setup->options->engine, name) == 0;
}

// Gives why no perf engine can run.
static Error *open_perf(const EngineSetup *setup, Engine **engine) {
    PerfSupport support;
    TRY(perf_support_probe(&support, setup));
    if (setup->options->event)
        return perf_engine_open(setup, &support, SAMPLE_ON_EVENT, engine);
    if (is_forced(setup, "clock"))
        return perf_engine_open(setup, &support, SAMPLE_ON_CLOCK, engine);

    Error *no_pmu = perf_engine_open(setup, &support, SAMPLE_ON_CYCLES, engine);
    if (!no_pmu || is_forced(setup, "pmu"))
        return no_pmu;
    Error *no_clock = perf_engine_open(setup, &support, SAMPLE_ON_CLOCK, engine);
    if (no_clock) {
        error_destroy(no_pmu);
        return no_clock;
    }
    return engine_note(setup, "pmu_unavailable", error_wrap(no_pmu, "Using the clock engine"));
}

Error *ladder_open(const EngineSetup *setup, Engine **engine) {
    *engine = NULL;
    if (is_forced(setup, "ptrace"))
        return ptrace_engine_open(setup, engine);
    Error *no_perf = open_perf(setup, engine);
    if (!no_perf || *engine || no_perf->kind != ERROR_FAILED || setup->options->engine ||
        setup->options->event)
        return no_perf;

    Error *no_ptrace = ptrace_engine_open(setup, engine);
    if (!no_ptrace)
        return engine_note(
            setup, "perf_unavailable",
            error_wrap(no_perf,
                       "Using the ptrace engine, which costs more and sees no kernel frames"));
    Error *error = error_create("no engine can record here: %s Also, %s", no_perf->message,
                                no_ptrace->message);
    error_destroy(no_perf);
    error_destroy(no_ptrace);
    return error;
}
