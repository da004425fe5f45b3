// A report as a table or tree for the terminal.
#pragma once

#include "base/terminal.h"
#include "query/report.h"

// The line that says what the rows are shares of.
void report_print_title(const Terminal *terminal, const Report *report, const Selection *selection);
void report_print_interrupts(const Terminal *terminal, const Report *interrupts);
Error *report_print_rows(const Terminal *terminal, const Report *report);
