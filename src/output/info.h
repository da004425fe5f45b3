// What a file holds and how far it can be trusted, in words or as JSON.
#pragma once

#include "base/terminal.h"
#include "query/health.h"

void info_print(const Terminal *terminal, const Selection *selection, const Health *health);
void info_write_json(FILE *stream, const Selection *selection, const Health *health);

void info_print_note(const Terminal *terminal, const char *message);
