// Finds the function that a user means by a name.
#pragma once

#include "profile/profile.h"

// Tries the whole name, then the name without parameters (which takes in all overloads), then any
// part of one function's name. *matches, which the caller frees, has a flag for each string id, and
// *first is one of those that are set. The error lists the candidates.
Error *function_search(const Profile *profile, const char *name, bool **matches, uint32_t *first);
