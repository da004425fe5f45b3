// Windows' names for sessions and files, and the ones that everprof uses in their place. Results
// live as long as the translation and the argument.
#pragma once

#include "base/text.h"
#include "cli/foreign/translation.h"

#define KERNEL_SESSION "NT Kernel Logger"

// Windows' tools do not care about case.
bool names_equal(const char *name, const char *other);
bool names_end_with(const char *name, const char *suffix);
// True if what was typed is likelier a slip than a real name that everprof does not know.
bool names_is_slip(const Suggestion *suggestion);

// A valid name of a background recording. One that is valid already stays as it is.
const char *names_recording(Translation *translation, const char *session);
// The file to write: NAME.etl becomes NAME.evp, with a note. NULL stays NULL.
const char *names_output(Translation *translation, const char *path);
// For the tools that add .etl to a name with no extension.
const char *names_with_extension(Translation *translation, const char *path);
// The file to read: `path` if it exists, else the one that was written in its place.
const char *names_input(Translation *translation, const char *path);
bool names_file_exists(const char *path);
