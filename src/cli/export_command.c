#include "base/file.h"
#include "base/output_file.h"
#include "base/terminal.h"
#include "cli/reading.h"
#include "output/evp_export.h"
#include "output/folded.h"

static const char *const FORMATS[] = {"folded", "evp", NULL};

static Error *write_to(FILE *stream, Reading *reading, bool as_evp) {
    if (!as_evp)
        return folded_write(stream, &reading->selection);
    if (terminal_of(stream).interactive)
        return error_usage("an .evp file is not text; name it with -o");
    TRY(selection_keep_only(reading->profile, reading->filter));
    return evp_export(stream, reading->profile);
}

static Error *write_export(Reading *reading, bool as_evp, const char *path) {
    if (!path || strcmp(path, "-") == 0)
        return write_to(stdout, reading, as_evp);
    if (file_is_same(path, reading->path))
        return error_create("will not write over %s, which is the input", path);
    OutputFile *output;
    TRY(output_file_create(path, as_evp, &output));
    Error *error = write_to(output_file_stream(output), reading, as_evp);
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
    bool as_evp = strcmp(format, "evp") == 0;
    Reading reading;
    Error *error = reading_init(&reading, arguments, as_evp);
    if (!error) {
        reading_warn(&reading); // first, since writing may use up the samples
        error = write_export(&reading, as_evp, arguments_value(arguments, "output"));
    }
    reading_deinit(&reading);
    return error;
}

static const Option OPTIONS[] = {
    {"format", 'f', "FORMAT",
     "folded: one line a stack, as flame graph tools read them. evp: a small file that holds its "
     "own names."},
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
