#include "base/output_file.h"
#include "cli/foreign/etw_events.h"
#include "cli/foreign/foreign_commands.h"
#include "cli/foreign/foreign_line.h"
#include "cli/foreign/names.h"
#include "cli/foreign/wprp.h"

#define NO_BOOT_TRACES "everprof does not record across a restart"

static const ForeignOption OPTIONS[] = {
    {"start", 1, 1, NULL, false},
    {"stop", 1, 2, NULL, false},
    {"save", 1, 2, NULL, false},
    {"cancel", 0, 0, NULL, false},
    {"status", 0, 2, NULL, false},
    {"profiles", 0, 1, NULL, false},
    {"exportprofile", 2, 2, NULL, false},
    {"pmcsources", 0, 0, NULL, false},
    {"pmcsessions", 0, 0, NULL, false},
    {"filemode", 0, 0, NULL, false},
    {"instancename", 1, 1, NULL, false},
    {"details", 0, 0, NULL, false},
    {"compress", 0, 0, NULL, true},
    {"skipPdbGen", 0, 0, NULL, true},
    {"setprofint", 1, 2, RATE_IS_PER_RECORDING, false},
    {"resetprofint", 0, 1, RATE_IS_PER_RECORDING, false},
    {"profint", 0, 0, RATE_IS_PER_RECORDING, false},
    {"recordtempto", 1, 1, "everprof chooses where a running recording is kept", false},
    {"marker", 1, 1, HAS_NO_MARKS, false},
    {"markerflush", 1, 1, HAS_NO_MARKS, false},
    {"flush", 0, 0, SIZES_OWN_BUFFERS, false},
    {"merge", 1, MOST_VALUES, NEEDS_NO_MERGE, false},
    {"capturestateondemand", 0, 0, HAS_NO_PROVIDERS, false},
    {"profiledetails", 1, 1, "'--dry-run -start PROFILE' shows what a profile records", false},
    {"disablepagingexecutive", 0, 1, "kernel stacks need no such setting", false},
    {"boottrace", 0, 0, NO_BOOT_TRACES, false},
    {"addboot", 1, 1, NO_BOOT_TRACES, false},
    {"stopboot", 1, 2, NO_BOOT_TRACES, false},
    {"cancelboot", 0, 0, NO_BOOT_TRACES, false},
    {0},
};

static const char *session_name(ForeignLine *line, Translation *translation) {
    const char *instance = foreign_line_value(line, "instancename");
    return instance ? translation_text(translation, "wpr-%s", instance) : "wpr";
}

// `text` is a built-in name, FILE or FILE!NAME.
static Error *add_profile(Translation *translation, const char *text, bool is_file_mode,
                          Plan *plan) {
    const char *mark = names_end_with(text, ".wprp") ? NULL : strrchr(text, '!');
    ProfileName profile = wpr_profiles_split_name(translation, mark ? mark + 1 : text);
    if (is_file_mode || !profile.mode)
        profile.mode = is_file_mode ? "File" : "Memory";
    if (mark) {
        const char *path = translation_text(translation, "%.*s", (int)(mark - text), text);
        return wprp_add_profile(translation, path, profile, plan);
    }
    if (wpr_profiles_add(translation, profile, plan)) {
        if (names_equal(profile.mode, "Memory"))
            plan->ring_kib = MAX_OF(plan->ring_kib, DEFAULT_RING_KIB);
        return NULL;
    }
    if (!names_end_with(profile.name, ".wprp") && !names_file_exists(profile.name))
        return wpr_profiles_unknown(profile.name);
    return wprp_add_profile(translation, profile.name,
                            (ProfileName){"", profile.level, profile.mode}, plan);
}

static Error *start(ForeignLine *line, Translation *translation) {
    Plan plan = {0};
    bool is_file_mode = foreign_line_take(line, "filemode");
    for (size_t i = 0; i < line->options.count; i++) {
        ForeignGiven *given = &line->options.items[i];
        if (foreign_given_take(given, "start"))
            TRY(add_profile(translation, given->values[0], is_file_mode, &plan));
        else if (given->value_count == 1 && foreign_given_take(given, "setprofint"))
            TRY(etw_set_interval(given->spelling, given->values[0], &plan));
    }
    plan_start(translation, session_name(line, translation), &plan);
    return NULL;
}

// For the actions that have no other everprof command behind them.
static void translate_to_itself(const ForeignGiven *action, Translation *translation) {
    translation_command(translation, "wpr");
    translation_word(translation, translation_text(translation, "-%s", action->option->name));
    for (size_t i = 0; i < action->value_count; i++)
        translation_word(translation, action->values[i]);
}

static Error *write_file(const char *path, Bytes contents) {
    OutputFile *file;
    TRY(output_file_create(path, false, &file));
    Error *error = output_file_write(file, contents);
    if (!error)
        error = output_file_commit(file);
    output_file_destroy(file);
    return error;
}

static Error *export_profile(ForeignLine *line, const ForeignGiven *action,
                             Translation *translation) {
    foreign_line_take(line, "filemode"); // the file gets both modes
    Plan plan = {0};
    ProfileName profile = wpr_profiles_split_name(translation, action->values[0]);
    if (!wpr_profiles_add(translation, profile, &plan))
        return wpr_profiles_unknown(profile.name);
    if (line->is_dry_run) {
        translate_to_itself(action, translation);
        return NULL;
    }
    Buffer text = {0};
    wpr_profiles_export(profile, &plan, &text);
    Error *error =
        text.failed ? error_no_memory() : write_file(action->values[1], buffer_bytes(&text));
    buffer_deinit(&text);
    return error;
}

static Error *list_profiles(const ForeignLine *line, const ForeignGiven *action,
                            Translation *translation) {
    if (line->is_dry_run)
        translate_to_itself(action, translation);
    else if (action->value_count > 0)
        return wprp_print_profiles(action->values[0]);
    else
        wpr_profiles_print();
    return NULL;
}

static Error *find_action(ForeignLine *line, const ForeignGiven **action) {
    static const char *const ACTIONS[] = {"start",         "stop",       "save",
                                          "cancel",        "status",     "profiles",
                                          "exportprofile", "pmcsources", "pmcsessions"};
    *action = NULL;
    for (size_t i = 0; i < COUNT_OF(ACTIONS); i++) {
        const ForeignGiven *given = foreign_line_take(line, ACTIONS[i]);
        if (given && *action)
            return error_usage("%s and %s do not go together", (*action)->spelling,
                               given->spelling);
        if (given)
            *action = given;
    }
    return NULL;
}

static Error *translate(ForeignLine *line, Translation *translation) {
    const ForeignGiven *action;
    TRY(foreign_line_expect_operands(line, 0));
    TRY(find_action(line, &action));
    if (!action)
        return foreign_line_without_action(line, "-start CPU");
    const char *name = action->option->name;
    if (names_equal(name, "start"))
        return start(line, translation);
    if (names_equal(name, "exportprofile"))
        return export_profile(line, action, translation);
    if (names_equal(name, "profiles"))
        return list_profiles(line, action, translation);

    const char *session = session_name(line, translation);
    if (names_equal(name, "status")) {
        translation_command(translation, "list");
    } else if (names_equal(name, "pmcsessions")) {
        translation_command(translation, "doctor");
    } else if (names_equal(name, "pmcsources")) {
        plan_list_counters(translation);
    } else {
        if (action->value_count > 1)
            translation_warn(translation, "The description '%s' has no counterpart and is ignored.",
                             action->values[1]);
        plan_control(translation, name, session, action->values[0]);
    }
    return NULL;
}

static Error *run(const Arguments *arguments, int *exit_status) {
    static const ForeignTool TOOL = {&WPR_COMMAND, OPTIONS, false, NULL, translate};
    return foreign_line_run(&TOOL, arguments, exit_status);
}

const Command WPR_COMMAND = {
    .name = "wpr",
    .summary = "Take a command line of Windows Performance Recorder.",
    .usage = "[--dry-run] WPR_ARGUMENTS...",
    .description =
        "Runs the everprof command that matches a WPR command line: -start with CPU, "
        "GeneralProfile or FILE.wprp[!NAME], -filemode, -setprofint, -instancename, -stop, -save, "
        "-cancel, -status, -profiles, -exportprofile, -pmcsources and -pmcsessions. " FOREIGN_RULES,
    .examples =
        (const Example[]){
            {"wpr -start CPU",
             "Record the whole machine in the background, keeping the newest data."},
            {"wpr -stop out.etl", "End that recording, and write out.evp."},
            {"wpr -exportprofile CPU MyCPU.wprp", "Write a profile to edit."},
            {"wpr --dry-run -start 'MyCPU.wprp!CPU' -filemode", "See what a profile would record."},
            {0},
        },
    .takes_raw_words = true,
    .run = run,
};
