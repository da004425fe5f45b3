// How WPR names a profile, and the profiles that are built into it.
#pragma once

#include "base/text.h"
#include "cli/foreign/plan.h"

typedef struct {
    const char *name;
    const char *level; // "Light", "Verbose" or NULL
    const char *mode;  // "File", "Memory" or NULL
} ProfileName;

// Splits Name[.Light|.Verbose][.File|.Memory].
ProfileName wpr_profiles_split_name(Translation *translation, const char *text);

// Adds a built-in profile to the plan, but not its ring. False if there is none of that name.
bool wpr_profiles_add(Translation *translation, ProfileName profile, Plan *plan);
// The error for a name that is not built in.
Error *wpr_profiles_unknown(const char *name);
void wpr_profiles_print(void);
// The .wprp text for what a built-in profile has added to a plan.
void wpr_profiles_export(ProfileName profile, const Plan *plan, Buffer *out);
