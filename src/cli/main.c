#include "cli/dispatch.h"
#include "output/prose.h"

#include <errno.h>

int main(int count, char **words) {
    terminal_reserve_streams();
    const Command *command = NULL;
    int exit_status = EXIT_DONE;
    Error *error = dispatch_main(words + (count > 0), &command, &exit_status);
    if (!error && (fflush(stdout) != 0 || ferror(stdout)))
        error = error_system(errno, "cannot write to standard output");
    if (!error)
        return exit_status;

    Terminal terminal = terminal_of(stderr);
    prose_paragraph(&terminal, STYLE_HOT, "everprof: ", "%s", error->message);
    exit_status = error->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    if (exit_status == EXIT_USAGE)
        fprintf(stderr, "See 'everprof %s%s--help'.\n", command ? command->name : "",
                command ? " " : "");
    error_destroy(error);
    return exit_status;
}
