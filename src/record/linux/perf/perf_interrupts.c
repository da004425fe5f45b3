#include "record/linux/perf/perf_interrupts.h"

#include "base/linux/descriptor.h"
#include "record/linux/perf/tracefs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    KIND_IRQ,
    KIND_SOFTIRQ,
    ENTRY = 0,
    EXIT = 1
};

// x86 handles its own processor's interrupts apart from those of devices.
static const struct {
    const char *subsystem, *name;
} TRACEPOINTS[INTERRUPT_KINDS] = {
    {"irq", "irq_handler"},           {"irq", "softirq"},
    {"irq_vectors", "local_timer"},   {"irq_vectors", "reschedule"},
    {"irq_vectors", "call_function"}, {"irq_vectors", "call_function_single"},
};

static int open_kind(PerfInterrupts *interrupts, int tracefs, size_t kind, Buffer *format) {
    InterruptTracepoints *points = &interrupts->kinds[kind];
    for (int end = EXIT; end >= ENTRY; end--) {
        char name[64];
        snprintf(name, sizeof name, "%s_%s", TRACEPOINTS[kind].name,
                 end == ENTRY ? "entry" : "exit");
        points->numbers[end] = tracefs_describe(tracefs, TRACEPOINTS[kind].subsystem, name, format);
        int code = points->numbers[end] < 0
                       ? EACCES
                       : perf_rig_add(interrupts->rig, &points->groups[end],
                                      perf_rig_tracepoint(points->numbers[end]), CHANNEL_TIMING);
        if (code)
            return code;
    }
    points->number_offset =
        tracefs_field_offset(buffer_text(format), kind == KIND_IRQ ? "irq" : "vec");
    points->name_offset = tracefs_field_offset(buffer_text(format), "name");
    return 0;
}

void perf_interrupts_init(PerfInterrupts *interrupts, PerfRig *rig) {
    *interrupts = (PerfInterrupts){.rig = rig};
    int tracefs = tracefs_open();
    Buffer format = {0};
    for (size_t kind = 0; kind < INTERRUPT_KINDS; kind++) {
        int code = open_kind(interrupts, tracefs, kind, &format);
        if (code && kind <= KIND_SOFTIRQ)
            interrupts->refusal = code;
    }
    buffer_deinit(&format);
    descriptor_close(&tracefs);
}

void perf_interrupts_deinit(PerfInterrupts *interrupts) {
    for (size_t kind = 0; kind < INTERRUPT_KINDS; kind++)
        for (int end = ENTRY; end <= EXIT; end++)
            perf_group_deinit(&interrupts->kinds[kind].groups[end]);
    free(interrupts->cpus.items);
}

static void enable_ends(const PerfInterrupts *interrupts, int end, bool enable) {
    for (size_t kind = 0; kind < INTERRUPT_KINDS; kind++)
        perf_group_enable(&interrupts->kinds[kind].groups[end], enable);
}

Error *perf_interrupts_start(PerfInterrupts *interrupts) {
    if (!interrupts->rig)
        return NULL;
    const EngineSetup *setup = interrupts->rig->setup;
    if (setup->target->kind != TARGET_COMMAND) { // no entry is seen whose exit is not
        enable_ends(interrupts, EXIT, true);
        enable_ends(interrupts, ENTRY, true);
    }
    return interrupts->refusal
               ? engine_note(
                     setup, "no_interrupts",
                     refusal_error(setup->machine, REFUSED_TRACEPOINTS, interrupts->refusal,
                                   "Interrupts are missing: their tracepoints were refused"))
               : NULL;
}

void perf_interrupts_stop(PerfInterrupts *interrupts) {
    enable_ends(interrupts, ENTRY, false);
    enable_ends(interrupts, EXIT, false);
}

static void name_handler(RunningHandler *handler, const InterruptTracepoints *points,
                         Cursor fields) {
    static const char *const SOFTIRQS[] = {"HI",       "TIMER",   "NET_TX", "NET_RX",  "BLOCK",
                                           "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
    cursor_seek(&fields, points->number_offset);
    uint32_t number = cursor_u32(&fields);
    if (handler->kind == KIND_IRQ) {
        cursor_seek(&fields, points->name_offset);
        cursor_seek(&fields, cursor_u16(&fields)); // the field holds the position of the text
        snprintf(handler->name, sizeof handler->name, "%s (%" PRIu32 ")", cursor_string(&fields),
                 number);
    } else if (handler->kind != KIND_SOFTIRQ) {
        snprintf(handler->name, sizeof handler->name, "%s", TRACEPOINTS[handler->kind].name);
    } else if (number < COUNT_OF(SOFTIRQS)) {
        snprintf(handler->name, sizeof handler->name, "%s", SOFTIRQS[number]);
    } else {
        snprintf(handler->name, sizeof handler->name, "%" PRIu32, number);
    }
}

// A handler cannot interrupt one of its own kind. If it seems to, an exit was lost.
static size_t depth_of(const CpuHandlers *cpu, size_t kind) {
    size_t depth = 0;
    while (depth < cpu->depth && cpu->handlers[depth].kind != kind)
        depth++;
    return depth;
}

static Error *leave(PerfInterrupts *interrupts, uint32_t number, size_t kind, uint64_t time,
                    TaskId running) {
    CpuHandlers *cpu = &interrupts->cpus.items[number];
    size_t depth = depth_of(cpu, kind);
    if (depth == cpu->depth)
        return NULL;
    cpu->depth = depth;
    const RunningHandler *handler = &cpu->handlers[depth];
    uint64_t duration = time - handler->start;
    if (depth > 0)
        cpu->handlers[depth - 1].nested += duration;
    InterruptEvent event = {.kind = kind == KIND_SOFTIRQ ? "softirq" : "irq",
                            .name = handler->name,
                            .pid = running.pid,
                            .tid = running.tid,
                            .cpu = number,
                            .duration = duration - MIN_OF(handler->nested, duration)};
    TRY(process_watch_meet(&interrupts->rig->decoder.watch, running.pid, running.tid));
    return event_emit(
        interrupts->rig->setup->sink,
        &(Event){.kind = EVENT_INTERRUPT, .time = handler->start, .interrupt = event});
}

Error *perf_interrupts_handle(PerfInterrupts *interrupts, uint32_t cpu, uint64_t time,
                              Bytes record) {
    Cursor header = cursor_over(record);
    if (!interrupts->rig || cursor_u32(&header) != PERF_RECORD_SAMPLE)
        return NULL;
    if (!VECTOR_EXTEND(&interrupts->cpus, (size_t)cpu + 1))
        return error_no_memory();
    TaskId running;
    Cursor fields = perf_rig_tracepoint_fields(record, &running);
    int number = cursor_u16(&fields);
    for (size_t kind = 0; kind < INTERRUPT_KINDS && number; kind++) {
        if (number == interrupts->kinds[kind].numbers[EXIT])
            return leave(interrupts, cpu, kind, time, running);
        CpuHandlers *handlers = &interrupts->cpus.items[cpu];
        size_t depth = depth_of(handlers, kind);
        if (number != interrupts->kinds[kind].numbers[ENTRY] || depth == DEEPEST_INTERRUPT)
            continue;
        handlers->handlers[depth] = (RunningHandler){.start = time, .kind = kind};
        name_handler(&handlers->handlers[depth], &interrupts->kinds[kind], fields);
        handlers->depth = depth + 1;
    }
    return NULL;
}
