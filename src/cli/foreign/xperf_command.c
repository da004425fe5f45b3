#include "cli/foreign/etw_events.h"
#include "cli/foreign/foreign_commands.h"
#include "cli/foreign/foreign_line.h"
#include "cli/foreign/names.h"

#include <stdlib.h>

#define REPORTS_CPU_PROFILE "the report is the CPU profile, on standard output"

enum {
    DEFAULT_BUFFER_KIB = 64
};

static const ForeignOption OPTIONS[] = {
    {"on", 1, 1, NULL, false},
    {"start", 0, 1, NULL, false},
    {"stop", 0, MOST_VALUES, NULL, false},
    {"d", 1, 1, NULL, false},
    {"flush", 0, 1, NULL, false},
    {"cancel", 0, MOST_VALUES, NULL, false},
    {"loggers", 0, MOST_VALUES, NULL, false},
    {"pmcsources", 0, 0, NULL, false},
    {"pmcsessions", 0, 0, NULL, false},
    {"f", 1, 1, NULL, false},
    {"stackwalk", 1, 1, NULL, false},
    {"buffering", 0, 0, NULL, false},
    {"FileMode", 1, 1, NULL, false},
    {"pmcprofile", 1, 1, NULL, false},
    {"i", 1, 1, NULL, false},
    {"detail", 0, 0, NULL, true},
    {"symbols", 0, 2, NULL, true},
    {"compress", 0, 0, NULL, true},
    {"a", 1, 1, REPORTS_CPU_PROFILE, false},
    {"o", 1, 1, REPORTS_CPU_PROFILE, false},
    {"MaxFile", 1, 1, "only a circular file has a size limit", false},
    {"BufferSize", 1, 1, SIZES_OWN_BUFFERS, false},
    {"MinBuffers", 1, 1, SIZES_OWN_BUFFERS, false},
    {"MaxBuffers", 1, 1, SIZES_OWN_BUFFERS, false},
    {"FlushTimer", 1, 1, SIZES_OWN_BUFFERS, false},
    {"StackCaching", 0, 2, "a recording always holds each stack once", false},
    {"ClockType", 1, 1, "everprof chooses its own clock", false},
    {"SetProfInt", 0, 3, RATE_IS_PER_RECORDING, false},
    {"ProfInt", 0, 1, RATE_IS_PER_RECORDING, false},
    {"pmc", 1, 3, "'everprof stat' counts events", false},
    {"merge", 1, MOST_VALUES, NEEDS_NO_MERGE, false},
    {"mark", 1, 1, HAS_NO_MARKS, false},
    {"m", 1, 1, HAS_NO_MARKS, false},
    {"capturestate", 1, 2, HAS_NO_PROVIDERS, false},
    {"providers", 0, MOST_VALUES, HAS_NO_PROVIDERS, false},
    {0},
};

// One line may start several sessions. Each has a stretch of the options, which is read as a line.
static ForeignLine session_stretch(const ForeignLine *line, size_t first) {
    ForeignLine stretch = {.options = {.items = line->options.items + first}};
    bool is_named = false;
    bool has_events = false;
    for (size_t i = first; i < line->options.count; i++, stretch.options.count++) {
        bool names = foreign_given_take(&line->options.items[i], "start");
        bool enables = foreign_given_take(&line->options.items[i], "on");
        if ((names && is_named) || ((names || enables) && has_events))
            break;
        is_named |= names;
        has_events |= enables;
    }
    return stretch;
}

static void add_events(ForeignLine *session, bool is_kernel, Translation *translation, Plan *plan) {
    const char *events = foreign_line_value(session, "on");
    for (const char *name; events && (name = etw_next_item(translation, &events, "+"));) {
        if (is_kernel || etw_is_kernel_event(name))
            etw_add_event(translation, name, plan);
        else
            translation_omit(translation, OMITTED_PROVIDER, name);
    }
    const char *stacks = foreign_line_value(session, "stackwalk");
    for (const char *name; stacks && (name = etw_next_item(translation, &stacks, "+"));)
        etw_add_stack(translation, name);
}

static Error *add_sampling(ForeignLine *session, Translation *translation, Plan *plan) {
    const char *counters = foreign_line_value(session, "pmcprofile");
    for (const char *name; counters && (name = etw_next_item(translation, &counters, ",+"));)
        TRY(etw_add_counter(translation, name, plan));
    const ForeignGiven *interval = foreign_line_take(session, "SetProfInt");
    if (!interval || interval->value_count == 0)
        return NULL;
    // The forms are [SOURCE] INTERVAL [cached].
    size_t count = interval->value_count;
    count -= count > 1 && names_equal(interval->values[count - 1], "cached");
    if (count == 1 || names_equal(interval->values[0], "Timer"))
        return etw_set_interval(interval->spelling, interval->values[count - 1], plan);
    translation_warn(translation, "%s %s has no counterpart and is ignored: " SAMPLES_STEADILY ".",
                     interval->spelling, interval->values[0]);
    return NULL;
}

static Error *add_ring(ForeignLine *session, Translation *translation, Plan *plan) {
    const char *mode = foreign_line_value(session, "FileMode");
    bool is_circular = mode && names_equal(mode, "Circular");
    bool is_in_memory = foreign_line_take(session, "buffering");
    if (mode && !is_circular && !names_equal(mode, "Sequential"))
        translation_warn(translation, "-FileMode %s has no counterpart and is ignored.", mode);
    if (is_in_memory) {
        uint64_t each = DEFAULT_BUFFER_KIB;
        uint64_t least = 0;
        uint64_t most = 0;
        TRY(foreign_line_number(session, "BufferSize", LARGEST_SIZE_FACTOR, &each));
        TRY(foreign_line_number(session, "MinBuffers", LARGEST_SIZE_FACTOR, &least));
        TRY(foreign_line_number(session, "MaxBuffers", LARGEST_SIZE_FACTOR, &most));
        plan->ring_kib = each * (least ? least : most);
    } else if (is_circular) {
        TRY(foreign_line_number(session, "MaxFile", LARGEST_SIZE_FACTOR, &plan->ring_kib));
        plan->ring_kib <<= 10;
    }
    if ((is_in_memory || is_circular) && plan->ring_kib == 0)
        plan->ring_kib = DEFAULT_RING_KIB;
    return NULL;
}

static Error *start_session(ForeignLine *session, Translation *translation) {
    const char *name = foreign_line_value(session, "start");
    bool is_kernel = !name || names_equal(name, KERNEL_SESSION);
    Plan plan = {.output = foreign_line_value(session, "f")};
    if (!plan.output)
        plan.output = translation_text(translation, "%s.evp",
                                       is_kernel ? "kernel" : names_recording(translation, name));
    add_events(session, is_kernel, translation, &plan);
    TRY(add_sampling(session, translation, &plan));
    TRY(add_ring(session, translation, &plan));
    plan_start(translation, is_kernel ? KERNEL_SESSION : name, &plan);
    return NULL;
}

static Error *start(ForeignLine *line, Translation *translation) {
    for (size_t first = 0; first < line->options.count;) {
        ForeignLine session = session_stretch(line, first);
        TRY(start_session(&session, translation));
        first += session.options.count;
    }
    return NULL;
}

// A use of `verb` with no name means the kernel's session, and so does no use at all.
static Error *gather_sessions(ForeignLine *line, const char *verb, TextList *sessions) {
    for (size_t i = 0; i < line->options.count; i++) {
        ForeignGiven *given = &line->options.items[i];
        if (!foreign_given_take(given, verb))
            continue;
        for (size_t j = 0; j < MAX_OF(given->value_count, 1); j++)
            if (!VECTOR_PUSH(sessions, given->value_count ? given->values[j] : KERNEL_SESSION))
                return error_no_memory();
    }
    return sessions->count > 0 || VECTOR_PUSH(sessions, KERNEL_SESSION) ? NULL : error_no_memory();
}

// Nothing is merged, so `output` gets the session with the samples: the kernel's, or else the
// first.
static Error *end_sessions(ForeignLine *line, const char *verb, const char *output,
                           Translation *translation) {
    TextList sessions = {0};
    Error *error = gather_sessions(line, verb, &sessions);
    size_t chosen = 0;
    for (size_t i = 0; i < sessions.count; i++)
        if (names_equal(sessions.items[i], KERNEL_SESSION))
            chosen = i;
    for (size_t i = 0; i < sessions.count; i++)
        plan_control(translation, verb, sessions.items[i], i == chosen ? output : NULL);
    if (output && sessions.count > 1)
        translation_note(translation,
                         "Sessions are not merged: the output has only '%s', and each "
                         "of the others goes to its own file.",
                         sessions.items[chosen]);
    free(sessions.items);
    return error;
}

static void flush(ForeignLine *line, Translation *translation) {
    const char *session = foreign_line_value(line, "flush");
    const char *output = foreign_line_value(line, "f");
    if (output)
        plan_control(translation, "save", session ? session : KERNEL_SESSION, output);
    else
        translation_warn(
            translation,
            "-flush without -f FILE has no counterpart and is ignored: " SIZES_OWN_BUFFERS ".");
}

static void report(ForeignLine *line, const char *input, Translation *translation) {
    for (size_t i = 0; i < line->options.count; i++) {
        ForeignGiven *given = &line->options.items[i];
        if (given->value_count == 1 && names_equal(given->values[0], "profile"))
            foreign_given_take(given, "a");
    }
    plan_report(translation, input);
}

static Error *translate(ForeignLine *line, Translation *translation) {
    if (line->options.count == 0 && line->operands.count == 1) {
        plan_report(translation, line->operands.items[0]);
        return NULL;
    }
    TRY(foreign_line_expect_operands(line, 0));
    bool starts = foreign_line_take(line, "on") || foreign_line_take(line, "start");
    const char *merged = foreign_line_value(line, "d");
    bool stops = merged || foreign_line_take(line, "stop");
    if (starts && stops)
        return error_usage("start and stop with two commands, one for each");
    if (starts)
        return start(line, translation);
    if (stops)
        return end_sessions(line, "stop", merged, translation);
    if (foreign_line_take(line, "cancel"))
        return end_sessions(line, "cancel", NULL, translation);

    const char *input = foreign_line_value(line, "i");
    if (input)
        report(line, input, translation);
    else if (foreign_line_take(line, "flush"))
        flush(line, translation);
    else if (foreign_line_take(line, "loggers"))
        translation_command(translation, "list");
    else if (foreign_line_take(line, "pmcsessions"))
        translation_command(translation, "doctor");
    else if (foreign_line_take(line, "pmcsources"))
        plan_list_counters(translation);
    else
        return foreign_line_without_action(line, "-on PROC_THREAD+LOADER+PROFILE");
    return NULL;
}

static Error *run(const Arguments *arguments, int *exit_status) {
    static const ForeignTool TOOL = {&XPERF_COMMAND, OPTIONS, false, NULL, translate};
    return foreign_line_run(&TOOL, arguments, exit_status);
}

const Command XPERF_COMMAND = {
    .name = "xperf",
    .summary = "Take a command line of xperf.",
    .usage = "[--dry-run] XPERF_ARGUMENTS...",
    .description =
        "Runs the everprof command that matches an xperf command line: -on and -start, with "
        "-stackwalk, -f, -SetProfInt, -pmcprofile, -buffering or -FileMode Circular; -stop, -d, "
        "-flush, -cancel, -loggers, -pmcsources and -i. " FOREIGN_RULES,
    .examples =
        (const Example[]){
            {"xperf -on PROC_THREAD+LOADER+PROFILE -stackwalk profile",
             "Record the whole machine in the background."},
            {"xperf -d out.etl", "End that recording, and write out.evp."},
            {"xperf --dry-run -on Latency -MaxFile 500 -FileMode Circular",
             "See the everprof command for a circular recording."},
            {0},
        },
    .takes_raw_words = true,
    .run = run,
};
