#include "base/file.h"
#include "base/output_file.h"
#include "cli/reading.h"
#include "output/folded.h"

static const char *const FORMATS[] = {"folded", NULL};

static Error *write_export(const Reading *reading, const char *path) {
    if (!path || strcmp(path, "-") == 0)
        return folded_write(stdout, &reading->selection);
    if (file_is_same(path, reading->path))
        return error_create("will not write over %s, which is the input", path);
    OutputFile *output;
    TRY(output_file_create(path, false, &output));
    Error *error = folded_write(output_file_stream(output), &reading->selection);
    if (!error)
        error = output_file_commit(output);
    output_file_destroy(output);
    return error;
}

static Error *run(const Arguments *arguments, int *exit_status) {
    (void)exit_status;
    const char *format = arguments_value(arguments, "format");
    if (!format)
        return error_usage("export needs --format, such as '--format folded'");
    TRY(arguments_check_choice("format", format, FORMATS));
    Reading reading;
    Error *error = reading_init(&reading, arguments, false);
    if (!error)
        error = write_export(&reading, arguments_value(arguments, "output"));
    if (!error)
        reading_warn(&reading);
    reading_deinit(&reading);
    return error;
}

static const Option OPTIONS[] = {
    {"format", 'f', "FORMAT", "folded: one line a stack, as flame graph tools read them."},
    {"output", 'o', "FILE", "Write here, not to standard output."},
    {0},
};

const Command EXPORT_COMMAND = {
    .name = "export",
    .summary = "Write a profile in a format for other tools.",
    .usage = "[FILE] --format FORMAT [OPTIONS]",
    .description =
        "Writes the samples that pass the filters in another format. FILE is " DEFAULT_RECORDING
        " unless given.",
    .groups =
        (const OptionGroup[]){{"Options", OPTIONS}, {"Filters and symbols", READING_OPTIONS}, {0}},
    .examples =
        (const Example[]){
            {"export --format folded | flamegraph.pl > flame.svg", "Draw a flame graph."},
            {"export run.evp --format folded --from 2 --to 5 -o part.txt", "Export three seconds."},
            {0},
        },
    .most_operands = 1,
    .run = run,
};
