// Shows the results of `stat`.
#pragma once

#include "record/counting.h"

#include <stdio.h>

void stat_print(FILE *stream, const Counts *counts);
void stat_write_json(FILE *stream, const Counts *counts);

void stat_print_list(FILE *stream, const Counts *counts);
void stat_write_list_json(FILE *stream, const Counts *counts);
