#include "base/text.h"
#include "cli/foreign/etw_events.h"
#include "cli/foreign/foreign_commands.h"
#include "cli/foreign/foreign_line.h"
#include "cli/foreign/names.h"

#define KEEPS_NO_SETS "everprof keeps no data collector sets"

enum {
    MOST_TIME_FIELDS = 3,
    LARGEST_TIME_FIELD = 100000
};

static const ForeignOption OPTIONS[] = {
    {"ets", 0, 0, NULL, true},
    {"y", 0, 0, NULL, true},
    {"ow", 0, 0, NULL, true},
    {"n", 1, 1, NULL, false},
    {"s", 1, 1, NULL, false},
    {"p", 1, 3, NULL, false},
    {"o", 1, 1, NULL, false},
    {"f", 1, 1, NULL, false},
    {"mode", 1, 1, NULL, false},
    {"rf", 1, 1, NULL, false},
    {"max", 1, 1, "only a circular file has a size limit", false},
    {"bs", 1, 1, SIZES_OWN_BUFFERS, false},
    {"nb", 1, 2, SIZES_OWN_BUFFERS, false},
    {"ft", 1, 1, SIZES_OWN_BUFFERS, false},
    {"fd", 0, 0, SIZES_OWN_BUFFERS, false},
    {"ct", 1, 1, "everprof chooses its own clock", false},
    {"rt", 0, 0, "a recording always goes to a file", false},
    {"pf", 1, 1, HAS_NO_PROVIDERS, false},
    {"v", 0, 1, "the output has exactly the name that is given", false},
    {"cnf", 0, 1, "a recording is one file", false},
    {0},
};

static void add_provider(const ForeignGiven *given, Translation *translation, Plan *plan) {
    const char *provider = given->values[0];
    if (!names_equal(provider, "Windows Kernel Trace") &&
        !names_equal(provider, "{9e814aad-3204-11d2-9a82-006008a86939}")) {
        translation_omit(translation, OMITTED_PROVIDER, provider);
        return;
    }
    const char *flags = given->value_count > 1 ? given->values[1] : "";
    for (const char *name; (name = etw_next_item(translation, &flags, "(), "));)
        etw_add_event(translation, name, plan);
}

static Error *add_duration(ForeignLine *line, Translation *translation, Plan *plan) {
    const ForeignGiven *given = foreign_line_take(line, "rf");
    const char *rest = given ? given->values[0] : "";
    for (size_t count = 1; *rest; count++) {
        const char *field = etw_next_item(translation, &rest, ":");
        uint64_t number;
        if (!field || !text_to_unsigned(field, &number) || number > LARGEST_TIME_FIELD ||
            count > MOST_TIME_FIELDS)
            return error_usage("-rf needs a time as [[HOURS:]MINUTES:]SECONDS, not '%s'",
                               given->values[0]);
        plan->seconds = plan->seconds * 60 + number;
    }
    return NULL;
}

static bool is_circular(ForeignLine *line, const char *option, const char *plain,
                        const char *circular, Translation *translation) {
    const char *value = foreign_line_value(line, option);
    if (value && !names_equal(value, plain) && !names_equal(value, circular))
        translation_warn(translation, "-%s %s has no counterpart and is ignored.", option, value);
    return value && names_equal(value, circular);
}

static Error *add_ring(ForeignLine *line, Translation *translation, Plan *plan) {
    bool by_format = is_circular(line, "f", "bin", "bincirc", translation);
    bool by_mode = is_circular(line, "mode", "Sequential", "Circular", translation);
    if (!by_format && !by_mode)
        return NULL;
    uint64_t megabytes = 0;
    TRY(foreign_line_number(line, "max", LARGEST_SIZE_FACTOR, &megabytes));
    plan->ring_kib = megabytes ? megabytes << 10 : DEFAULT_RING_KIB;
    return NULL;
}

static Error *start(ForeignLine *line, const char *session, Translation *translation) {
    if (!foreign_line_take(line, "ets"))
        return error_usage(KEEPS_NO_SETS "; add -ets to start the session at once");
    const char *output = foreign_line_value(line, "o");
    Plan plan = {.output = output ? names_with_extension(translation, output)
                                  : translation_text(translation, "%s.evp",
                                                     names_recording(translation, session))};
    for (size_t i = 0; i < line->options.count; i++)
        if (foreign_given_take(&line->options.items[i], "p"))
            add_provider(&line->options.items[i], translation, &plan);
    TRY(add_duration(line, translation, &plan));
    TRY(add_ring(line, translation, &plan));
    plan_start(translation, session, &plan);
    return NULL;
}

// The name follows `position` other operands, or is given by -n.
static Error *find_session(ForeignLine *line, size_t position, const char **session) {
    *session = foreign_line_value(line, "n");
    if (!*session && position < line->operands.count)
        *session = line->operands.items[position++];
    if (!*session || !**session)
        return error_usage("%s needs the name of a session", line->operands.items[0]);
    return foreign_line_expect_operands(line, position);
}

static void query(ForeignLine *line, Translation *translation) {
    foreign_line_take(line, "n");
    if (line->operands.count > 1 && names_equal(line->operands.items[1], "providers"))
        translation_warn(translation,
                         "query providers has no counterpart and is ignored: " HAS_NO_PROVIDERS
                         ".");
    else
        translation_command(translation, "list");
}

static Error *translate(ForeignLine *line, Translation *translation) {
    static const char *const VERBS[] = {"query",  "create", "start",  "stop", "delete",
                                        "update", "import", "export", NULL};
    const TextList *operands = &line->operands;
    const char *verb;
    TRY(foreign_line_find_verb(operands->count ? operands->items[0] : "query", VERBS, &verb));
    // Ignoring it would start or stop something on the wrong machine.
    if (foreign_line_take(line, "s"))
        return error_usage(
            "-s has no counterpart: everprof controls only this machine's recordings");
    bool creates = names_equal(verb, "create");
    if (creates && (operands->count < 2 || !names_equal(operands->items[1], "trace")))
        return error_usage("of the kinds of 'create', only 'create trace' has a counterpart");

    if (names_equal(verb, "query")) {
        query(line, translation);
    } else if (creates || names_equal(verb, "start") || names_equal(verb, "stop")) {
        const char *session;
        TRY(find_session(line, creates ? 2 : 1, &session));
        if (!names_equal(verb, "stop"))
            return start(line, session, translation);
        plan_control(translation, "stop", session, NULL);
    } else {
        translation_warn(translation, "%s has no counterpart and is ignored: " KEEPS_NO_SETS ".",
                         verb);
    }
    return NULL;
}

static Error *run(const Arguments *arguments, int *exit_status) {
    static const ForeignTool TOOL = {&LOGMAN_COMMAND, OPTIONS, false, NULL, translate};
    return foreign_line_run(&TOOL, arguments, exit_status);
}

const Command LOGMAN_COMMAND = {
    .name = "logman",
    .summary = "Take a command line of logman.",
    .usage = "[--dry-run] VERB [NAME] LOGMAN_OPTIONS... -ets",
    .description =
        "Runs the everprof command that matches a logman command line: query, stop, and start or "
        "'create trace' with -p, -o, -rf, -f bincirc and -max. " FOREIGN_RULES,
    .examples =
        (const Example[]){
            {"logman query -ets", "List the background recordings."},
            {"logman stop 'NT Kernel Logger' -ets", "End the one that 'xperf -on' started."},
            {"logman --dry-run create trace Slow -o slow.etl -f bincirc -max 200 -ets",
             "See the everprof command for a circular recording."},
            {0},
        },
    .takes_raw_words = true,
    .run = run,
};
