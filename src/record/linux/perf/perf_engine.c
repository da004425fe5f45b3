#include "record/linux/perf/perf_engine.h"

#include "base/clock.h"
#include "record/linux/perf/event_names.h"
#include "record/linux/perf/perf_attach.h"
#include "record/linux/perf/perf_decoder.h"
#include "record/linux/perf/perf_trial.h"
#include "record/linux/perf/starvation.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define RING_TIME (25 * MILLISECOND) // how long the reader may be late without a loss
#define SHORT_RING_TIME (5 * MILLISECOND)
#define CHECK_INTERVAL (50 * MILLISECOND)

enum {
    LARGEST_STACK_COPY = 65528, // a record's size has 16 bits
    SMALLEST_WANTED_RING = 4 << 20,
    LARGEST_RING = 32 << 20,
    ALL_RINGS = 512 << 20,
    TRIAL_PERIOD = 1000000,  // cycles
    CHECK_COST_FACTOR = 200, // reading thousands of events takes a while
};

// A thread that starts while we attach inherits the groups that come first.
enum {
    GROUP_NEWS,
    GROUP_SAMPLER,
    GROUP_STANDBY,
    GROUP_COUNT
};

typedef struct {
    Engine engine;
    const EngineSetup *setup;
    PerfSupport support;
    SampleTrigger trigger;
    SampleSource source;
    PerfAttributes sampler;
    uint32_t stack_size;
    size_t wanted_ring_size;

    PerfChannels channels;
    PerfGroup groups[GROUP_COUNT];
    PerfDecoder decoder;
    Starvation starvation;
    uint64_t next_check;
} PerfEngine;

static uint64_t interval_of(const PerfEngine *self) {
    return SECOND / self->support.frequency;
}

static PerfAttributes clock_attributes(const PerfEngine *self) {
    PerfAttributes attributes = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    attributes.sample_period = interval_of(self);
    attributes.exclude_kernel = self->support.no_kernel != 0;
    attributes.exclude_idle = 1;
    return attributes;
}

// The period is fixed, from a measured rate. Left to itself the kernel starts each thread at a
// period of one cycle, and its burst of samples would count as much time.
static Error *choose_cycles(PerfEngine *self) {
    const Machine *machine = self->setup->machine;
    self->sampler = perf_attributes(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    self->sampler.exclude_kernel = self->support.no_kernel != 0;
    self->sampler.exclude_hv = self->sampler.exclude_kernel; // some PMUs can exclude nothing
    self->sampler.sample_period = TRIAL_PERIOD;
    PerfTrial trial = perf_trial_most_precise(&self->sampler);
    if (trial.code)
        return refusal_error(machine, REFUSED_COUNTER, trial.code,
                             "hardware counters were refused");
    if (trial.samples == 0 || trial.reading.count == 0 || trial.reading.running == 0)
        return refusal_error(machine, REFUSED_SAMPLES, 0,
                             "a hardware counter opened but gave no samples");

    double nanoseconds_per_cycle = (double)trial.reading.running / (double)trial.reading.count;
    self->sampler.sample_period = (uint64_t)((double)interval_of(self) / nanoseconds_per_cycle) + 1;
    self->decoder.weight_scale = nanoseconds_per_cycle;
    self->starvation = (Starvation){
        .period = self->sampler.sample_period,
        .interval = interval_of(self),
        .counts_kernel = !self->sampler.exclude_kernel,
        .nanoseconds_per_cycle = nanoseconds_per_cycle,
    };
    return NULL;
}

static Error *choose_event(PerfEngine *self) {
    const char *name = self->setup->options->event;
    NamedEvent event;
    TRY(event_names_parse(name, PERF_DEVICES, &event));
    self->sampler = event.attributes;
    if (self->support.no_kernel && event.needs_kernel)
        return refusal_error(self->setup->machine, REFUSED_KERNEL, self->support.no_kernel,
                             "%s happens in the kernel, and sampling there was refused", name);
    self->sampler.exclude_kernel |= self->support.no_kernel != 0;
    self->source.name = name;
    if (event.is_time) {
        self->sampler.sample_period = interval_of(self);
    } else {
        self->source.unit = UNIT_EVENTS;
        self->sampler.freq = 1;
        self->sampler.sample_freq = self->support.frequency;
    }
    self->engine.name = event.is_hardware ? "pmu" : "clock";
    const char *forced = self->setup->options->engine;
    if (forced && strcmp(forced, self->engine.name) != 0)
        return error_usage("%s needs the %s engine", name, self->engine.name);
    return NULL;
}

static size_t wanted_ring_size(uint64_t frequency) {
    size_t cpus = (size_t)MAX_OF(sysconf(_SC_NPROCESSORS_ONLN), 1);
    size_t size = SMALLEST_WANTED_RING;
    while (size < LARGEST_RING && size * 2 * cpus <= ALL_RINGS &&
           size < frequency * LARGEST_STACK_COPY * RING_TIME / SECOND)
        size *= 2;
    return size;
}

static bool prepare_group(PerfEngine *self, int which, PerfAttributes attributes) {
    perf_support_apply(&self->support, self->setup->target, &attributes);
    if (which != GROUP_NEWS) {
        perf_support_ask_for_stacks(&self->support, self->stack_size, &attributes);
        self->decoder.sample_type = attributes.sample_type;
        self->decoder.register_mask = attributes.sample_regs_user;
    }
    attributes.enable_on_exec &= which != GROUP_STANDBY;
    PerfGroup *group = &self->groups[which];
    if (!perf_group_init(group, &attributes, &self->channels.cpus))
        return false;
    for (size_t i = 0; i < group->slots.count; i++)
        group->slots.items[i].ring = perf_channels_descriptor(
            &self->channels, i, which == GROUP_NEWS ? CHANNEL_NEWS : CHANNEL_SAMPLES);
    return true;
}

static Error *open_events(PerfEngine *self) {
    const EngineSetup *setup = self->setup;
    PerfAttributes news = perf_attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
    news.mmap = news.mmap2 = news.comm = news.comm_exec = news.task = 1;
    // The standby is inherited like the rest, so one call can later enable it in all descendants.
    bool has_standby = self->trigger == SAMPLE_ON_CYCLES && !setup->options->engine;
    if (!prepare_group(self, GROUP_NEWS, news) ||
        !prepare_group(self, GROUP_SAMPLER, self->sampler) ||
        (has_standby && !prepare_group(self, GROUP_STANDBY, clock_attributes(self))))
        return error_no_memory();

    int code =
        perf_attach(self->groups, GROUP_COUNT, setup->target, &self->decoder.drop_duplicates);
    if (!code)
        return NULL;
    Refusal refusal = setup->target->kind == TARGET_COMMAND ? REFUSED_PERF : REFUSED_OTHER_PROCESS;
    if (strcmp(self->engine.name, "pmu") == 0 && code != EACCES)
        refusal = REFUSED_COUNTER;
    return refusal_error(
        setup->machine, refusal, code, "sampling %s on %s was refused", self->source.name,
        setup->target->kind == TARGET_COMMAND ? "the command"
                                              : buffer_text(&setup->target->description));
}

static Error *set_up(PerfEngine *self) {
    if (self->trigger == SAMPLE_ON_CLOCK)
        self->sampler = clock_attributes(self);
    else
        TRY(self->trigger == SAMPLE_ON_CYCLES ? choose_cycles(self) : choose_event(self));

    self->wanted_ring_size = wanted_ring_size(self->support.frequency);
    int code = perf_channels_init(&self->channels, !self->support.no_monotonic_clock,
                                  self->wanted_ring_size);
    if (code)
        return refusal_error(self->setup->machine,
                             code == EPERM || code == ENOMEM ? REFUSED_LOCKED_MEMORY : REFUSED_PERF,
                             code, "perf's ring buffers were refused");
    self->engine.descriptor = self->channels.poller;
    self->stack_size = (uint32_t)MIN_OF(self->channels.sample_ring_size / 4, LARGEST_STACK_COPY);
    return open_events(self);
}

static Error *describe_sampling(PerfEngine *self) {
    const char *what = self->trigger == SAMPLE_ON_CYCLES ? "cycles" : "cpu-clock";
    char text[256];
    snprintf(text, sizeof text, "%s at %" PRIu64 " Hz%s%s",
             self->trigger == SAMPLE_ON_EVENT ? self->source.name : what, self->support.frequency,
             self->sampler.precise_ip ? ", precise" : "",
             self->sampler.exclude_kernel ? ", user mode only" : "");
    return event_emit_property(self->setup->sink, "sampling", text);
}

static Error *report_small_rings(PerfEngine *self) {
    size_t size = self->channels.sample_ring_size;
    uint64_t time = size / self->stack_size * interval_of(self);
    if (size == self->wanted_ring_size || (size >= SMALLEST_WANTED_RING && time >= SHORT_RING_TIME))
        return NULL;
    return engine_note(
        self->setup, "small_ring",
        refusal_error(self->setup->machine, REFUSED_LOCKED_MEMORY, 0,
                      "Samples may be lost%s: each CPU's buffer has %zu KiB, not %zu",
                      self->stack_size < LARGEST_STACK_COPY ? " and deep stacks cut" : "",
                      size >> 10, self->wanted_ring_size >> 10));
}

static Error *start(Engine *engine) {
    PerfEngine *self = (PerfEngine *)engine;
    const EngineSetup *setup = self->setup;
    TRY(describe_sampling(self));
    TRY(perf_support_report(&self->support, setup));
    TRY(report_small_rings(self));
    if (perf_support_has_kernel_frames(&self->support)) {
        uint64_t half = UINT64_C(1) << 63;
        MappingEvent kernel = {.kind = MAPPING_RUNNING_KERNEL,
                               .pid = PID_KERNEL,
                               .start = half,
                               .size = half - 1,
                               .path = "[kernel]"};
        TRY(event_emit(setup->sink, &(Event){.kind = EVENT_MAPPING, .mapping = kernel}));
    }
    if (setup->target->kind == TARGET_COMMAND) // its exec enables the events
        return NULL;
    // In this order, no mapping is missed and no sample waits while /proc is read.
    perf_group_enable(&self->groups[GROUP_NEWS], true);
    for (size_t i = 0; i < setup->target->pids.count; i++)
        TRY(process_watch_meet(&self->decoder.watch, setup->target->pids.items[i],
                               setup->target->pids.items[i]));
    perf_group_enable(&self->groups[GROUP_SAMPLER], true);
    return NULL;
}

static Error *drain(PerfEngine *self) {
    return perf_channels_drain(&self->channels, perf_decoder_handle, &self->decoder);
}

static Error *hand_over_to_clock(PerfEngine *self) {
    perf_group_enable(&self->groups[GROUP_SAMPLER], false);
    TRY(drain(self));
    self->trigger = SAMPLE_ON_CLOCK;
    self->sampler = clock_attributes(self);
    self->engine.name = "clock";
    self->decoder.weight_scale = 1;
    perf_decoder_forget_events(&self->decoder);
    perf_group_enable(&self->groups[GROUP_STANDBY], true);
    TRY(event_emit_property(self->setup->sink, "engine", self->engine.name));
    return describe_sampling(self);
}

static Error *check_for_starvation(PerfEngine *self) {
    uint64_t began = clock_monotonic();
    if (self->trigger != SAMPLE_ON_CYCLES || began < self->next_check)
        return NULL;
    uint64_t cpu_time = perf_group_read(&self->groups[GROUP_NEWS]).running;
    PerfReading counter = perf_group_read(&self->groups[GROUP_SAMPLER]);
    uint64_t cost = (clock_monotonic() - began) * CHECK_COST_FACTOR;
    self->next_check =
        began + MAX_OF(MIN_OF(cost, self->groups[GROUP_NEWS].descriptors.count * MILLISECOND),
                       CHECK_INTERVAL);
    CounterProgress progress = {cpu_time, cpu_time, counter.running, counter.count,
                                self->decoder.samples + self->decoder.lost_samples};
    bool starved = starvation_check(&self->starvation, progress);
    self->decoder.weight_scale = self->starvation.nanoseconds_per_cycle;
    if (!starved)
        return NULL;

    bool has_standby = self->groups[GROUP_STANDBY].slots.count > 0;
    self->next_check = UINT64_MAX;
    if (has_standby)
        TRY(hand_over_to_clock(self));
    return engine_note(
        self->setup, "pmu_starved",
        refusal_error(self->setup->machine, REFUSED_SAMPLES, 0,
                      "%s: the hardware counter stopped giving samples after %.0f ms of CPU time, "
                      "and %s %.0f ms of it have none",
                      has_standby ? "Switched to the clock engine" : "Samples are missing",
                      in_milliseconds(cpu_time - self->starvation.missed_time),
                      has_standby ? "about" : "at least",
                      in_milliseconds(self->starvation.missed_time)));
}

static Error *collect(Engine *engine) {
    PerfEngine *self = (PerfEngine *)engine;
    TRY(drain(self));
    return check_for_starvation(self);
}

static Error *report_losses(PerfEngine *self) {
    const EngineSetup *setup = self->setup;
    PerfDecoder *decoder = &self->decoder;
    // A ring tells of a loss only with its next record, which may never have come.
    PerfReading sampler = perf_group_read(&self->groups[GROUP_SAMPLER]);
    uint64_t lost = sampler.lost + perf_group_read(&self->groups[GROUP_STANDBY]).lost;
    if (lost > decoder->lost_samples)
        TRY(perf_decoder_add_loss(decoder, lost - decoder->lost_samples));
    if (decoder->lost_samples && self->support.no_lost_count)
        TRY(engine_note(
            setup, "lost_count_inexact",
            refusal_error(
                setup->machine, REFUSED_NEW_FEATURE, self->support.no_lost_count,
                "Samples lost at the very end may be uncounted: the exact count was refused")));
    if (decoder->lost_news)
        TRY(event_emit_note(
            setup->sink, "lost_mappings",
            "%" PRIu64 " records of processes and their mappings were lost, so some short-lived "
            "processes may have cut stacks. Raise 'ulimit -l' for larger buffers.",
            decoder->lost_news));
    if (decoder->throttlings)
        TRY(engine_note(setup, "throttled",
                        refusal_error(setup->machine, REFUSED_RATE, 0,
                                      "Times are too low: the kernel paused sampling %" PRIu64
                                      " times",
                                      decoder->throttlings)));
    uint64_t cpu_time = perf_group_read(&self->groups[GROUP_NEWS]).running;
    if (self->trigger == SAMPLE_ON_EVENT && sampler.running < cpu_time / 2)
        TRY(engine_note(setup, "pmu_starved",
                        refusal_error(setup->machine, REFUSED_SAMPLES, 0,
                                      "Samples are missing: %s was counted for %.0f of %.0f ms",
                                      self->source.name, in_milliseconds(sampler.running),
                                      in_milliseconds(cpu_time))));
    return NULL;
}

static Error *stop(Engine *engine, uint64_t *cpu_time) {
    PerfEngine *self = (PerfEngine *)engine;
    for (int which = GROUP_COUNT - 1; which >= 0; which--)
        perf_group_enable(&self->groups[which], false);
    TRY(drain(self));
    *cpu_time = perf_group_read(&self->groups[GROUP_NEWS]).running;
    return report_losses(self);
}

static void destroy(Engine *engine) {
    PerfEngine *self = (PerfEngine *)engine;
    for (int which = 0; which < GROUP_COUNT; which++)
        perf_group_deinit(&self->groups[which]);
    perf_channels_deinit(&self->channels);
    perf_decoder_deinit(&self->decoder);
    free(self);
}

static const EngineKind KIND = {start, collect, stop, destroy};

Error *perf_engine_open(const EngineSetup *setup, const PerfSupport *support, SampleTrigger trigger,
                        Engine **engine) {
    PerfEngine *self = calloc(1, sizeof *self);
    if (!self)
        return error_no_memory();
    self->engine = (Engine){
        .kind = &KIND,
        .name = trigger == SAMPLE_ON_CYCLES ? "pmu" : "clock",
        .sees_kernel_time = !support->no_kernel,
        .has_own_clock = support->no_monotonic_clock != 0,
    };
    self->setup = setup;
    self->support = *support;
    self->trigger = trigger;
    self->source = (SampleSource){.name = CPU_TIME_EVENT, .unit = UNIT_NANOSECONDS};
    self->channels.poller = -1;
    Error *error = perf_decoder_init(&self->decoder, setup->sink) ? NULL : error_no_memory();
    self->decoder.source = &self->source;
    if (!error)
        error = set_up(self);
    if (error)
        destroy(&self->engine);
    else
        *engine = &self->engine;
    return error;
}
