// Reads an .evp file.
#pragma once

#include "base/file.h"
#include "profile/profile.h"

bool evp_recognise(const File *file);

// Adds the file's contents to `profile`. A cut or damaged file is not an error: it gives what
// precedes the damage, marked as truncated and with a note.
Error *evp_read(const File *file, Profile *profile);
