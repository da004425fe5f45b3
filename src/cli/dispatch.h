// The list of commands, and running one by its name.
#pragma once

#include "cli/command.h"

// `words` is a command line without the program's name, and ends with NULL.
Error *dispatch_run(char *const *words, int *exit_status);
// The same, and it says which command that was, if any.
Error *dispatch_main(char *const *words, const Command **command, int *exit_status);
