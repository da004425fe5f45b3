// A whole profile as an .evp file.
#pragma once

#include "profile/profile.h"

#include <stdio.h>

// The samples leave the profile. One that was truncated stays marked so.
Error *evp_export(FILE *stream, Profile *profile);
