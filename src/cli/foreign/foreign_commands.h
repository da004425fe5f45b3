// The command lines of Windows profilers, as translations onto everprof's own.
#pragma once

#include "cli/command.h"

extern const Command WPR_COMMAND, XPERF_COMMAND, PERFVIEW_COMMAND, LOGMAN_COMMAND;
