// The facts of a machine, each with what it means for recording.
#pragma once

#include "diagnose/findings.h"
#include "diagnose/linux/machine.h"

void survey_machine(const Machine *machine, Findings *findings);
