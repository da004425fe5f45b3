// Takes the best engine that works: pmu, then clock, then ptrace. Each step down is a note.
#pragma once

#include "record/linux/engine.h"

// If the options name an engine, only that is tried.
Error *ladder_open(const EngineSetup *setup, Engine **engine);
