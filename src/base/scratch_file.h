// A file with no name in the temporary directory, for contents too large to keep in memory.
#pragma once

#include "base/file.h"

#include <stdio.h>

// The caller writes to the stream, and closes it.
Error *scratch_file_create(FILE **stream);
// What has been written, as a file that outlives the stream.
Error *scratch_file_reopen(FILE *stream, File **file);
