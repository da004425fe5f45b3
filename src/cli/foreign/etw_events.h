// ETW's kernel events and counters, by the names that any of the four tools has for them.
#pragma once

#include "cli/foreign/plan.h"

// Why the interval of a counter has no counterpart.
#define SAMPLES_STEADILY "everprof samples at a steady rate"

// Takes the next item off a list with any of `separators` between them. NULL at the end.
const char *etw_next_item(Translation *translation, const char **list, const char *separators);

// A name, a group's name, or a mask of EnableFlags in hex.
void etw_add_event(Translation *translation, const char *name, Plan *plan);
bool etw_is_kernel_event(const char *name);
// everprof takes a stack with all that it records, so this only warns of other events.
void etw_add_stack(Translation *translation, const char *name);
// Takes everprof's own event names too, since those are what -pmcsources lists.
Error *etw_add_counter(Translation *translation, const char *name, Plan *plan);
// `interval` is in units of 100 ns. `option` is for the error.
Error *etw_set_interval(const char *option, const char *interval, Plan *plan);
