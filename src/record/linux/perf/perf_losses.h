// Accounts, at the end of a recording, for all that the kernel did not deliver.
#pragma once

#include "record/linux/perf/perf_rig.h"

// `undelivered` is the kernel's own count for the events that take samples.
Error *perf_losses_report(PerfRig *rig, uint64_t undelivered);
