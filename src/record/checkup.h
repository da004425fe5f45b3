// Tries each engine for real, and surveys the machine. Each system has its own implementation.
#pragma once

#include "base/error.h"
#include "diagnose/findings.h"

// `findings` starts zeroed.
Error *checkup_run(Findings *findings);
