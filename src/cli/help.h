// --help.
#pragma once

#include "cli/command.h"

#include <stdio.h>

// `commands` ends with NULL.
void help_print_overview(FILE *stream, const Command *const *commands);
void help_print_command(FILE *stream, const Command *command);
