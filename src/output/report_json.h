// A report as JSON.
#pragma once

#include "query/report.h"

#include <stdio.h>

void report_write_json(FILE *stream, const Report *report, const Report *interrupts);
