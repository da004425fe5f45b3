// Reads what a profile in a .wprp file asks to record.
#pragma once

#include "cli/foreign/wpr_profiles.h"

// Adds the profile to the plan. An empty name stands for the file's first profile.
Error *wprp_add_profile(Translation *translation, const char *path, ProfileName wanted, Plan *plan);
Error *wprp_print_profiles(const char *path);
